#!/usr/bin/env node
import { Command } from "commander";
import { emulatorCommand } from "./emulator";
import { importCommand } from "./import/command";
import { keepCommand } from "./keep/command";
import { logsCommand, sshCommand, sshConfigCommand } from "./ssh/command";

new Command("pulumi-tpu")
    .description("Companions of the pulumi-tpu library.")
    .addCommand(keepCommand)
    .addCommand(sshCommand)
    .addCommand(sshConfigCommand)
    .addCommand(logsCommand)
    .addCommand(importCommand)
    .addCommand(emulatorCommand)
    .parseAsync()
    .catch((error: Error) => {
        console.error(`error: ${error.message}`);
        process.exitCode = 1;
    });
