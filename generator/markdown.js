// The reference's tables, from a model.
const { fieldsIn, objectIn } = require("./model");
const { code } = require("./typescript");

const quoted = (value) => `\`${code(value)}\``;
const pathText = (path) => `\`${path.join(".").replaceAll(".0", "[]")}\``;
const row = (cells) => `| ${cells.map((cell) => (cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;

/** Unpadded, so that one new row is a change of one line. */
const table = (heads, rows) =>
    ["<!-- prettier-ignore -->", ...[heads, heads.map(() => "---"), ...rows].map(row)].join("\n");

/**
 * The fields that get a row. A type that an earlier field has shown is not shown again, and neither is a field that is
 * shared word for word. An object that only groups its fields is left to their rows.
 */
function rowsOf(model) {
    const [types, texts, repeats] = [new Set(), new Set(), []];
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
const meaning = ({ summary, type: { values = [], maxItems } }) =>
    [
        summary,
        values.some((value) => !summary.includes(value)) && `It is ${alternatives.format(values.map(quoted))}.`,
        maxItems && `Up to ${maxItems} entries.`,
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
            .map(({ path, field }) => [pathText(path), field.change ?? "by field", defaultOf(field), meaning(field)]),
    );

const keyText = ({ key, required }) => `${key}${required ? "" : "?"}`;

/** The keys inside an output, as in `[{ id, health? }]`. Hover text gives their meanings. */
function shapeOf({ item, fields }) {
    const inner = item ? shapeOf(item) : fields?.map(keyText).join(", ");
    return inner && (item ? `[${inner}]` : `{ ${inner} }`);
}

const outputTable = ({ fields }) =>
    table(
        ["Output", "Meaning"],
        fields.map((field) => {
            const shape = shapeOf(field.type);
            return [`\`${keyText(field)}\``, `${meaning(field)}${shape ? ` \`${shape}\`` : ""}`];
        }),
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
