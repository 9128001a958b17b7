#!/usr/bin/env node
import { program } from "./program";

program.parseAsync().catch((error: Error) => {
    // A connection whose handshake hangs would keep the process alive.
    process.stderr.write(`error: ${error.message}\n`, () => process.exit(1));
});
