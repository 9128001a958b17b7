/** An export accepts a wrong passphrase while the state holds no secret, but a run that writes the state does not. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withPrivateFolder } from "../system/temporary";
import { pulumiText } from "./pulumi";

/** Has Pulumi encrypt a value, into a file of our own. An empty passphrase is a valid one. */
export async function checkPassphrase(stack: string, salt: string): Promise<void> {
    const variable = ["PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE"].find(
        (name) => process.env[name] !== undefined,
    );
    if (!variable)
        throw new Error(
            `Stack "${stack}" needs its passphrase. Export PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE.`,
        );
    await withPrivateFolder(async (folder) => {
        const file = join(folder, "settings.json");
        writeFileSync(file, JSON.stringify({ encryptionsalt: salt }));
        const flags = ["--secret", "pulumi-tpu:check", "check", `--stack=${stack}`, `--config-file=${file}`];
        await pulumiText(["config", "set"], flags).catch((cause: Error) => {
            if (!cause.message.includes("incorrect passphrase")) throw cause;
            throw new Error(`The passphrase in ${variable} is wrong for stack "${stack}".`, { cause });
        });
    });
}
