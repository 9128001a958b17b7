#!/usr/bin/env node
import { Command } from "commander";
import { emulatorCommand } from "./emulator";

new Command("pulumi-tpu")
    .description("Companions of the pulumi-tpu library.")
    .addCommand(emulatorCommand)
    .parseAsync()
    .catch((error: Error) => {
        console.error(`error: ${error.message}`);
        process.exitCode = 1;
    });
