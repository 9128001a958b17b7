/** The project's files, found as Pulumi finds them. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import findUp from "find-up";
import { loadAll } from "js-yaml";
import type { Props } from "../schema/props";

const PROJECT_FILES = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"];

/** The project file of this folder, or of the nearest one above it. */
export const findProjectFile = (folder = process.cwd()): string | undefined =>
    findUp.sync(PROJECT_FILES, { cwd: folder });

/** The folder of the project file, or else `start`. Every `pulumi` runs there, as it reads a backend such as `file://.` from its own folder. */
export function projectFolder(start = process.cwd()): string {
    const projectFile = findProjectFile(start);
    return projectFile ? dirname(projectFile) : start;
}

export function readYaml(path: string): Props {
    if (!existsSync(path)) return {};
    try {
        // Pulumi reads the first document, and passes over the rest.
        return (loadAll(readFileSync(path, "utf8"), undefined, { json: true })[0] ?? {}) as Props;
    } catch (error) {
        // The lines after the first quote the file.
        throw new Error(`Could not read ${path}: ${(error as Error).message.split("\n")[0]}`, { cause: error });
    }
}

/** The contents of `Pulumi.<stack>.yaml`, which need not exist. */
export function stackSettings(projectFile: string, stack: string): Props {
    // An older project names the folder under `config`.
    const { config, stackConfigDir = config } = readYaml(projectFile);
    const folder = resolve(dirname(projectFile), typeof stackConfigDir === "string" ? stackConfigDir : "");
    return readYaml(join(folder, `Pulumi.${stack.split("/").at(-1)}${extname(projectFile)}`));
}

/** The name of the project in the current folder. */
export function projectName(): string {
    const projectFile = findProjectFile();
    if (!projectFile)
        throw new Error(
            `There is no Pulumi project in ${process.cwd()} or above it. Run this in the folder that has Pulumi.yaml.`,
        );
    return String(readYaml(projectFile).name);
}
