/** A project from `init` keeps its passphrase and its state in `.pulumi`, so the commands need no variable. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isObject } from "../schema/json";
import { findProjectFile, readYaml } from "./project";

/** Neither git nor a `copy` takes anything from this folder. */
export const PASSPHRASE_FILE = ".pulumi/passphrase";
export const LOCAL_BACKEND = "file://.";

/** The project's own settings outrank variables, which a shell may hold for other projects. */
export function useLocalSettings(folder = process.cwd(), env = process.env): void {
    // Pulumi runs in the project's folder, which may be above this one.
    if (env.PULUMI_CONFIG_PASSPHRASE_FILE)
        env.PULUMI_CONFIG_PASSPHRASE_FILE = resolve(env.PULUMI_CONFIG_PASSPHRASE_FILE);
    const projectFile = findProjectFile(folder);
    if (!projectFile) return;
    const passphraseFile = join(dirname(projectFile), PASSPHRASE_FILE);
    if (!existsSync(passphraseFile)) return;
    delete env.PULUMI_CONFIG_PASSPHRASE;
    env.PULUMI_CONFIG_PASSPHRASE_FILE = passphraseFile;

    const { backend } = readYaml(projectFile);
    if (isObject(backend) && backend.url === LOCAL_BACKEND) env.PULUMI_BACKEND_URL = LOCAL_BACKEND;
}
