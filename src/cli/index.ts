#!/usr/bin/env node
import { exitAfter } from "./exit";
import { program } from "./program";

program.parseAsync().catch((error: Error) => {
    console.error(`error: ${error.message}`);
    exitAfter(process.stderr, 1);
});
