// The reference's tables, from a model.
const { fieldsIn, objectIn } = require("./model");
const { code } = require("./typescript");

const quoted = (value) => `\`${code(value)}\``;
const pathText = (path) => `\`${path.join(".").replaceAll(".0", "[]")}\``;
const row = (cells) => `| ${cells.map((cell) => (cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;

/** Unpadded, so that one new row is a change of one line. */
const table = (heads, rows) =>
    ["<!-- prettier-ignore -->", ...[heads, heads.map(() => "---"), ...rows].map(row)].join("\n");

/** The fields of a model, but those of a type that an earlier field has shown. Such a field has `sameAs`. */
function rowsOf(model) {
    const firstPaths = new Map();
    const repeats = [];
    return fieldsIn(model).flatMap(({ path, field }) => {
        if (repeats.some((repeat) => repeat.every((key, index) => path[index] === key))) return [];
        const name = objectIn(field.type)?.name;
        const sameAs = firstPaths.get(name);
        if (sameAs) repeats.push(path);
        else if (name) firstPaths.set(name, path);
        return [{ path, field, sameAs }];
    });
}

const NOTES = { duration: "A [duration](#spelling).", time: "A [time](#spelling).", int64: "A whole number." };

const meaning = ({ field: { description, type, example }, sameAs }) =>
    [
        description,
        NOTES[type.kind],
        type.values && `One of ${type.values.map(quoted).join(", ")}.`,
        type.maxItems && `Up to ${type.maxItems} entries.`,
        sameAs && `It has the fields of ${pathText(sameAs)}.`,
        example !== undefined && `Example: ${quoted(example)}.`,
    ]
        .filter(Boolean)
        .join(" ");

function defaultOf({ required, defaultText, default: value }) {
    return required ? "required" : (defaultText ?? (value === undefined ? "" : quoted(value)));
}

const argumentTable = (model, shows = () => true) =>
    table(
        ["Argument", "Change", "Default", "Meaning"],
        rowsOf(model)
            .filter(({ path }) => shows(path))
            .map((entry) => [
                pathText(entry.path),
                entry.field.change ?? "by field",
                defaultOf(entry.field),
                meaning(entry),
            ]),
    );

const outputTable = (model) =>
    table(
        ["Output", "Meaning"],
        rowsOf(model).map((entry) => [
            pathText(entry.path),
            `${meaning(entry)}${entry.field.required ? "" : " May be absent."}`,
        ]),
    );

/** Puts each table between its two markers in a page. */
function withTables(page, tables) {
    return Object.entries(tables).reduce((text, [name, content]) => {
        const [start, end] = [`<!-- npm run generate: ${name} -->`, `<!-- end of ${name} -->`];
        if (!text.includes(start) || !text.includes(end)) throw new Error(`The page lacks ${start} or ${end}.`);
        return `${text.split(start)[0]}${start}\n\n${content}\n\n${end}${text.split(end)[1]}`;
    }, page);
}

module.exports = { argumentTable, outputTable, table, withTables };
