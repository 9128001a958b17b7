import { controlsOf } from "./controls";
import { EmulatorOptions } from "./options";
import { Service } from "./service";
import { EmulatorControls } from "./types";

/** Makes an emulator with no socket and no timers, to be called through `request`. It needs no closing. */
export function createEmulator(options: EmulatorOptions = {}): EmulatorControls {
    return controlsOf(new Service(options));
}
