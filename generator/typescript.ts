/** TypeScript from a model. Users' compilers read it, the SDK's own 3.8 among them. */
import uniqBy from "lodash/uniqBy";
import { fieldsIn, limitText, objectIn } from "./model";
import type { ChangeTexts, Field, ObjectType, ScalarKind, Type } from "./model";

const SCALARS: Record<ScalarKind, string> = {
    string: "string",
    boolean: "boolean",
    integer: "number",
    duration: "Duration",
    time: "Time",
    int64: "number | string",
    text: "string | number | boolean",
    indexes: '"all" | pulumi.Input<number>[]',
    any: "unknown",
    tpu: "QueuedResource",
};

export const CHANGES: ChangeTexts = {
    replace: "Changing it replaces the request.",
    update: "Changing it updates the running nodes in place.",
    setting: "Changing it keeps the request and its place in the queue.",
};

const literal = (value: unknown): string => JSON.stringify(value);

/** A value as a person would write it in a program. */
export function code(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map(code).join(", ")}]`;
    if (typeof value !== "object" || value === null) return literal(value);
    const entries = Object.entries(value).map(
        ([key, item]) => `${/^\w+$/.test(key) ? key : literal(key)}: ${code(item)}`,
    );
    return `{ ${entries.join(", ")} }`;
}

function comment(paragraphs: (string | undefined)[], tags: (string | false | undefined)[] = []): string {
    const wrapped = paragraphs.map((text) => text?.match(/\S.{0,110}(?= |$)|\S+/g)?.join("\n"));
    const text = [...wrapped, tags.filter(Boolean).join("\n")].filter(Boolean).join("\n\n").replaceAll("*/", "*\\/");
    if (!text.includes("\n") && text.length <= 109) return `/** ${text} */`;
    return ["/**", ...text.split("\n").map((line) => ` * ${line}`.trimEnd()), " */"].join("\n");
}

/** `wrap` is put round the type of a list's item. */
function typeText(type: Type, wrap: (item: string) => string): string {
    if (type.kind === "enum") return type.values.map(literal).join(" | ");
    if (type.kind === "list") return wrap(typeText(type.item, wrap));
    if (type.kind === "map")
        return type.item.kind === "text" ? "TextMap" : `Record<string, ${typeText(type.item, wrap)}>`;
    if (type.kind !== "object") return SCALARS[type.kind];
    const name = type.fields.length > 0 ? type.name : "Record<string, never>";
    return type.shorthand ? `${type.shorthand} | ${name}` : name;
}

const inputType = (type: Type): string => typeText(type, (item) => `pulumi.Input<${item}>[]`);
const plainType = (type: Type): string => typeText(type, (item) => (item.includes("|") ? `(${item})[]` : `${item}[]`));

/** An interface for each object of the model. `member` writes one field. */
function interfaces(model: ObjectType, member: (field: Field) => string): string {
    const objects = [model, ...fieldsIn(model).flatMap(({ field }) => objectIn(field.type) ?? [])];
    return uniqBy(objects, "name")
        .filter(({ fields }) => fields.length > 0)
        .map(
            ({ name, description, fields }) =>
                `${comment([description])}\nexport interface ${name} {\n${fields.map(member).join("\n")}\n}`,
        )
        .join("\n\n");
}

function hover({ key, type, description, change, example, ...field }: Field, changes: ChangeTexts): string {
    const fallback = field.defaultText ?? literal(field.default);
    const othersStay =
        changes === CHANGES && change === "update" && "item" in type && "It keeps the entries that others added.";
    return comment(
        [
            [description, limitText(type)].filter(Boolean).join(" "),
            [change ? changes[change] : "Each field inside says what changing it does.", othersStay]
                .filter(Boolean)
                .join(" "),
        ],
        [fallback && `@default ${fallback}`, example !== undefined && `@example\n${key}: ${code(example)}`],
    );
}

/** The `Args` types, in which any value may be an `Output`. `changes` holds the sentence for each kind of change. */
export function argsTypes(model: ObjectType, changes = CHANGES): string {
    const text = interfaces(model, (field) => {
        const type = inputType(field.type);
        return `${hover(field, changes)}\n${field.key}${field.required ? `: pulumi.Input<${type}>` : `?: Optional<${type}>`};`;
    });
    const helpers = ["Duration", "Optional", "TextMap", "Time"].filter((name) =>
        new RegExp(`[<|] ?${name}\\b|: ${name}<`).test(text),
    );
    return `import * as pulumi from "@pulumi/pulumi";\nimport { ${helpers.join(", ")} } from "../inputTypes";\n\n${text}`;
}

/** The types of plain data, such as outputs. */
export const dataTypes = (model: ObjectType): string =>
    interfaces(
        model,
        ({ key, type, description, required }) =>
            `${comment([description])}\n${key}${required ? "" : "?"}: ${plainType(type)};`,
    );

/** A class's properties: its outputs, and each other argument as it was given. */
export function properties(outputs: ObjectType, args?: ObjectType): string {
    const own = outputs.fields.map(({ key, type, description, required }) => ({
        key,
        description,
        type: `${plainType(type)}${required ? "" : " | undefined"}`,
    }));
    const echoes = args?.fields.map(({ key }) => ({
        key,
        description: `The argument \`${key}\`, as it was given.`,
        type: `pulumi.Unwrap<${args.name}[${literal(key)}]>`,
    }));
    return uniqBy([...own, ...(echoes ?? [])], "key")
        .map(
            ({ key, description, type }) =>
                `${comment([description])}\ndeclare readonly ${key}: pulumi.Output<${type}>;`,
        )
        .join("\n");
}

export const constant = (description: string, name: string, value: unknown, type?: string): string =>
    `${comment([description])}\nexport const ${name}${type ? `: ${type}` : ""} = ${literal(value)}${type ? "" : " as const"};`;
