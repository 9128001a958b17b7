/** The table of `docs/errors.md` that says how an error of Google's gets its kind. */
import { ROWS } from "../src/client/classification";
import { codeOf } from "../src/client/status";
import { table } from "./markdown";

const quoted = (texts: string[]): string => texts.map((text) => `\`${text}\``).join(", ");

function linkTo(source: string): string {
    if (!URL.canParse(source)) return source;
    const title = source.endsWith(".proto") ? source.split("/").at(-1) : "Report";
    return `[${title}](${source})`;
}

export const tables = {
    kinds: table(
        ["Detail", "Code", "Text holds", "Kind", "Source"],
        ROWS.map(({ reason, detail, codes = [], phrases = [], kind, source }) => [
            quoted([reason, detail].filter((name) => name !== undefined)),
            codes.map(codeOf).join(", "),
            quoted(phrases),
            quoted([kind]),
            linkTo(source),
        ]),
    ),
};
