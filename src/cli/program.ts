import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { cpCommand } from "./cp/command";
import { emulatorCommand } from "./emulator";
import { historyCommand } from "./history/command";
import { importCommand } from "./import/command";
import { initCommand } from "./init/command";
import { keepCommand } from "./keep/command";
import { launchCommand } from "./launch/command";
import { listCommand } from "./list/command";
import { logsCommand } from "./logs/command";
import { restartCommand } from "./restart/command";
import { sshCommand, sshConfigCommand } from "./ssh/command";
import { statusCommand } from "./status/command";

const { version } = JSON.parse(readFileSync(join(__dirname, "../../package.json"), "utf8")) as { version: string };

export const program = new Command("pulumi-tpu")
    .description("Watch, reach and keep the TPUs of a Pulumi stack. Run it in the project's folder.")
    .version(version)
    .hook("preAction", async () => (await import("../stack/localSettings.js")).useLocalSettings())
    .addCommand(initCommand)
    .addCommand(launchCommand)
    .addCommand(statusCommand)
    .addCommand(listCommand)
    .addCommand(keepCommand)
    .addCommand(sshCommand)
    .addCommand(sshConfigCommand)
    .addCommand(cpCommand)
    .addCommand(logsCommand)
    .addCommand(restartCommand)
    .addCommand(historyCommand)
    .addCommand(importCommand)
    .addCommand(emulatorCommand);
