/** The engine does not tell a plugin the program's language, but starts it inside the project's folder. */
import { findProjectFile, readYaml } from "../../../stack/project";

/** The `runtime` of the project that holds `folder`. */
export function languageOf(folder: string): string | undefined {
    const file = findProjectFile(folder);
    if (!file) return undefined;
    try {
        const { runtime } = readYaml(file) as { runtime?: string | { name?: string } };
        return typeof runtime === "string" ? runtime : runtime?.name;
    } catch {
        // The engine has accepted the file, and only the spelling of names depends on it.
        return undefined;
    }
}
