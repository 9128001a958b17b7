// Turns a zod schema into a plain model. This is the only part of the generator that knows zod.
const { upperFirst } = require("lodash");
const { abouts } = require("../src/schema/shapes.ts");

/**
 * @typedef {object} Type
 * @property {"string" | "boolean" | "integer" | "enum" | "duration" | "time" | "int64" | "text" | "list" | "map" | "object"} kind
 *     An `int64` is a number or a string of digits, and `text` is a string, number or boolean that is sent as a string.
 * @property {string[]} [values] Of an enum.
 * @property {Type} [item] Of a list or a map.
 * @property {number} [maxItems] Of a list.
 * @property {string} [name] Of an object. Objects of the same name have the same fields.
 * @property {string} [description] Of an object.
 * @property {Field[]} [fields] Of an object.
 * @property {"boolean" | "string"} [shorthand] A scalar that may stand for the object.
 *
 * @typedef {object} Field
 * @property {string} key
 * @property {Type} type
 * @property {string} summary The meaning, for the reference.
 * @property {string} description The meaning and its detail, for hover text.
 * @property {boolean} required
 * @property {boolean} secret
 * @property {"replace" | "update" | "setting"} [change] What a change does here. None if the fields inside differ.
 * @property {string | boolean} [default]
 * @property {string} [defaultText] A default that takes words to say.
 * @property {unknown} [example]
 */

/** A schema and all that it wraps, in the order in which a value passes through them. */
function layersOf(schema) {
    const { innerType, in: before, out: after } = schema.def;
    return [schema, ...[innerType, before, after].filter(Boolean).flatMap(layersOf)];
}

const factsOf = (schema) =>
    Object.assign(
        {},
        ...layersOf(schema)
            .map((layer) => abouts.get(layer))
            .reverse(),
    );

/** `place` holds the path, the change that an outer field has set, and the name given to each object so far. */
function typeOf(schema, place) {
    const { kind, title, doc, shorthand } = factsOf(schema);
    if (kind) return { kind };
    const layers = layersOf(schema);
    const core = layers.findLast(({ def }) => !["optional", "pipe", "transform"].includes(def.type));
    switch (core.def.type) {
        case "string":
        case "boolean":
            return { kind: core.def.type };
        case "enum":
            return { kind: "enum", values: core.options };
        case "record":
            return { kind: "map", item: typeOf(core.valueType, place) };
        case "array": {
            const checks = layers.flatMap(({ def }) => def.checks ?? []).map((check) => check._zod.def);
            const maxItems = checks.find(({ check }) => check === "max_length")?.maximum;
            const item = typeOf(core.element, { ...place, noun: place.noun.replace(/s$/, ""), doc: doc ?? place.doc });
            return { kind: "list", item, maxItems };
        }
        case "object": {
            const { names } = place;
            if (!names.has(core.shape)) names.set(core.shape, title ?? `${upperFirst(place.noun)}Args`);
            const name = names.get(core.shape);
            if ([...names.values()].filter((other) => other === name).length > 1) {
                throw new Error(`${place.path.join(".")}: another type is named ${name}. Give this one a \`title\`.`);
            }
            const fields = Object.entries(core.shape).map(([key, inner]) => fieldOf(key, inner, place));
            return { kind: "object", name, description: doc ?? place.doc, shorthand, fields };
        }
    }
    if (core.isInt) return { kind: "integer" };
    throw new Error(`${place.path.join(".")}: the generator has no kind for zod's ${core.def.type}.`);
}

/** The object in a type, or in its list. */
const objectIn = (type) => (type.item ? objectIn(type.item) : type.fields && type);

function fieldOf(key, schema, outer) {
    const facts = factsOf(schema);
    const path = [...outer.path, key];
    if (!facts.doc) throw new Error(`${path.join(".")}: has no \`doc\`.`);
    const change = outer.change ?? facts.change;
    const type = typeOf(schema, { names: outer.names, path, noun: key, change });
    const [first = change ?? "replace", ...others] = (objectIn(type)?.fields ?? []).map(
        (field) => field.change ?? null,
    );
    return {
        key,
        type,
        summary: facts.doc,
        description: [facts.doc, facts.detail].filter(Boolean).join(" "),
        required: facts.required ?? schema.def.type !== "optional",
        secret: facts.secret ?? false,
        change: (others.every((other) => other === first) && first) || undefined,
        default: facts.default,
        defaultText: facts.defaultText,
        example: facts.example,
    };
}

/** @returns {Type} */
const modelOf = (schema, name, description) => ({
    ...typeOf(schema, { names: new Map(), path: [], noun: name }),
    name,
    description,
});

/** Every field at any depth, outer ones first, as `{ path, field }`. An item of a list is at index 0. */
function fieldsIn(type, path = []) {
    if (type.kind === "list") return fieldsIn(type.item, [...path, 0]);
    return (type.fields ?? []).flatMap((field) => {
        const here = [...path, field.key];
        return [{ path: here, field }, ...fieldsIn(field.type, here)];
    });
}

module.exports = { fieldsIn, modelOf, objectIn };
