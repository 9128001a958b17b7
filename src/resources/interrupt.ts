/**
 * At a first Ctrl-C, Pulumi 3.229 and later interrupt the program. A dynamic provider hears nothing, and would go on waiting
 * in the queue. So the program tells it through a file.
 */
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import once from "lodash/once";
import { interruptFileName } from "../schema/stopFiles";
import { engineAddress } from "./sdk";

export const passOnInterrupt = once((): void => {
    const address = engineAddress();
    if (!address) return;
    process.once("SIGINT", () => {
        try {
            writeFileSync(join(tmpdir(), interruptFileName(address)), "", { flag: "wx" });
        } finally {
            // With a listener, Node no longer ends the process by itself.
            if (process.listenerCount("SIGINT") === 0) process.kill(process.pid, "SIGINT");
        }
    });
});
