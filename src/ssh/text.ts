/** Keeps users' text as text on its way through a shell and through OpenSSH. */

/** One word for bash or sh. Libraries for this choose double quotes at times, and then change `!`. */
export const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** A path as the value of an OpenSSH option, where a space separates and `%` expands. */
export const optionPath = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;

/** A text as it would be had it not been saved on Windows. */
export const unixText = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");

export const lastLines = (text: string, count: number): string[] =>
    text
        .split(/[\r\n]+/)
        .filter((line) => line.trim())
        .slice(-count);
