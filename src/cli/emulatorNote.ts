import { readConfig } from "../client/config";
import { printableLine } from "../system/printable";

/** A variable that was left set must not let the emulator's answer pass for Google's. */
export function noteEmulator(): void {
    const { emulatorHost } = readConfig();
    if (emulatorHost)
        console.error(
            printableLine(`note: TPU_EMULATOR_HOST is set, so this talks to the emulator at ${emulatorHost}.`),
        );
}
