/** The reference's tables, from a model. */
import type { Path } from "../src/schema/fields";
import { fieldsIn, limitText, objectIn } from "./model";
import type { Field, ObjectType, PlacedField, Type } from "./model";
import { code } from "./typescript";

type Cells = (string | undefined)[];

const quoted = (value: string | boolean): string => `\`${code(value)}\``;
const pathText = (path: Path): string => `\`${path.join(".").replaceAll(".0", "[]")}\``;
const row = (cells: Cells): string => `| ${cells.map((cell) => (cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;

/** Unpadded, so that one new row is a change of one line. */
export const table = (heads: string[], rows: Cells[]): string =>
    ["<!-- prettier-ignore -->", ...[heads, heads.map(() => "---"), ...rows].map(row)].join("\n");

/**
 * The fields that get a row. A type that an earlier field has shown is not shown again, and neither is a field that is
 * shared word for word. An object that only groups its fields is left to their rows.
 */
function rowsOf(model: ObjectType): PlacedField[] {
    const types = new Set<string | undefined>();
    const texts = new Set<string>();
    const repeats: Path[] = [];
    return fieldsIn(model).filter(({ path, field: { key, type, description } }) => {
        if (repeats.some((repeat) => repeat.every((step, index) => path[index] === step))) return false;
        const name = objectIn(type)?.name;
        const isRepeat = types.has(name);
        if (isRepeat) repeats.push(path);
        else if (name) types.add(name);
        const isShared = texts.has(`${key} ${description}`);
        texts.add(`${key} ${description}`);
        return !isShared && (isRepeat || type.kind !== "object" || type.shorthand);
    });
}

const alternatives = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** The values of an enum are listed, unless the summary names them all. */
function meaning({ summary, type }: Field): string {
    const values = type.kind === "enum" ? type.values : [];
    const isListed = values.some((value) => !summary.includes(value));
    return [summary, isListed && `It is ${alternatives.format(values.map(quoted))}.`, limitText(type)]
        .filter(Boolean)
        .join(" ");
}

function defaultOf({ required, defaultText, default: value }: Field): string {
    return required ? "required" : (defaultText ?? (value === undefined ? "" : quoted(value)));
}

export const argumentTable = (model: ObjectType, shows: (path: Path) => boolean = () => true): string =>
    table(
        ["Argument", "Change", "Default", "Meaning"],
        rowsOf(model)
            .filter(({ path }) => shows(path))
            .map(({ path, field }) => [pathText(path), field.change ?? "by field", defaultOf(field), meaning(field)]),
    );

const keyText = ({ key, required }: Field): string => `${key}${required ? "" : "?"}`;

/** The keys inside an output, as in `[{ id, health? }]`. Hover text gives their meanings. */
function shapeOf(type: Type): string | undefined {
    if (type.kind === "object") return `{ ${type.fields.map(keyText).join(", ")} }`;
    const inner = "item" in type ? shapeOf(type.item) : undefined;
    return inner && `[${inner}]`;
}

export const outputTable = ({ fields }: ObjectType): string =>
    table(
        ["Output", "Meaning"],
        fields.map((field) => {
            const shape = shapeOf(field.type);
            return [`\`${keyText(field)}\``, `${meaning(field)}${shape ? ` \`${shape}\`` : ""}`];
        }),
    );

/** Puts each table between its two markers in a page. */
export function withTables(page: string, tables: Record<string, string>): string {
    return Object.entries(tables).reduce((text, [name, content]) => {
        const [start, end] = [`<!-- npm run generate: ${name} -->`, `<!-- end of ${name} -->`];
        if (!text.includes(start) || !text.includes(end)) throw new Error(`The page lacks ${start} or ${end}.`);
        return `${text.split(start)[0]}${start}\n\n${content}\n\n${end}${text.split(end)[1]}`;
    }, page);
}
