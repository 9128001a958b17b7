/** The engine does not tell a plugin the program's language, but starts it inside the project's folder. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";

const PROJECT_FILES = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

/** The `runtime` of the project that holds `folder`. */
export function languageOf(folder: string): string | undefined {
    const file = PROJECT_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (!file) return dirname(folder) === folder ? undefined : languageOf(dirname(folder));
    try {
        const { runtime } = load(readFileSync(file, "utf8")) as { runtime?: string | { name?: string } };
        return typeof runtime === "string" ? runtime : runtime?.name;
    } catch {
        // The engine has accepted the file, and only the spelling of names depends on it.
        return undefined;
    }
}
