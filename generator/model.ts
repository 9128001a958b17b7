/** Turns a zod schema into a plain model. This is the only part of the generator that knows zod. */
import upperFirst from "lodash/upperFirst";
import { z } from "zod";
import type { Change } from "../src/schema/change";
import type { Path } from "../src/schema/fields";
import { abouts } from "../src/schema/shapes";
import type { About } from "../src/schema/shapes";

/** An `int64` is a number or a string of digits, and `text` is a string, number or boolean that is sent as a string. */
export type ScalarKind = "string" | "boolean" | "integer" | NonNullable<About["kind"]>;

export interface ObjectType {
    kind: "object";
    /** Objects of the same name have the same fields. */
    name: string;
    description?: string;
    /** A scalar that may stand for the object. */
    shorthand?: "boolean" | "string";
    fields: Field[];
}

export type Type =
    | { kind: ScalarKind }
    | { kind: "enum"; values: string[] }
    | { kind: "list"; item: Type; maxItems?: number }
    | { kind: "map"; item: Type }
    | ObjectType;

export interface Field extends Pick<About, "default" | "defaultText" | "example"> {
    key: string;
    type: Type;
    /** The meaning, for the reference. */
    summary: string;
    /** The meaning and its detail, for hover text. */
    description: string;
    required: boolean;
    secret: boolean;
    /** What a change does here. None if the fields inside differ. */
    change?: Change;
}

/** The sentence that says what each kind of change does to one resource. */
export type ChangeTexts = Partial<Record<Change, string>>;

/** Where in a schema a type stands. */
interface Place {
    path: string[];
    /** What an object here is named after. */
    noun: string;
    /** The text of the list that holds the type. */
    doc?: string;
    /** The change that an outer field has set. */
    change?: Change;
    /** The name given to each object so far, by its shape. */
    names: Map<object, string>;
}

type Schema = z.core.$ZodType;

/** A schema and all that it wraps, in the order in which a value passes through them. */
function layersOf(schema: Schema): Schema[] {
    if (schema instanceof z.ZodOptional) return [schema, ...layersOf(schema.unwrap())];
    if (schema instanceof z.ZodPipe) return [schema, ...layersOf(schema.in), ...layersOf(schema.out)];
    return [schema];
}

/** An outer layer's facts outrank an inner layer's. */
const factsOf = (schema: Schema): About =>
    layersOf(schema).reduce<About>((outer, layer) => ({ ...abouts.get(layer), ...outer }), {});

function maxItemsOf(layers: Schema[]): number | undefined {
    const checks = layers.flatMap((layer) => layer._zod.def.checks ?? []);
    return checks.find((check) => check instanceof z.core.$ZodCheckMaxLength)?._zod.def.maximum;
}

function objectTypeOf({ shape }: z.ZodObject, { title, doc, shorthand }: About, place: Place): ObjectType {
    const name = place.names.get(shape) ?? title ?? `${upperFirst(place.noun)}Args`;
    place.names.set(shape, name);
    if ([...place.names.values()].filter((other) => other === name).length > 1) {
        throw new Error(`${place.path.join(".")}: another type is named ${name}. Give this one a \`title\`.`);
    }
    const fields = Object.entries<Schema>(shape).map(([key, inner]) => fieldOf(key, inner, place));
    return { kind: "object", name, description: doc ?? place.doc, shorthand, fields };
}

function typeOf(schema: Schema, place: Place): Type {
    const facts = factsOf(schema);
    if (facts.kind) return { kind: facts.kind };
    const layers = layersOf(schema);
    const core = layers.findLast((layer) => !["optional", "pipe", "transform"].includes(layer._zod.def.type));
    if (core instanceof z.core.$ZodString) return { kind: "string" };
    if (core instanceof z.ZodBoolean) return { kind: "boolean" };
    if (core instanceof z.ZodNumber && core.isInt) return { kind: "integer" };
    if (core instanceof z.ZodEnum) return { kind: "enum", values: core.options.map(String) };
    if (core instanceof z.ZodRecord) return { kind: "map", item: typeOf(core.valueType, place) };
    if (core instanceof z.ZodObject) return objectTypeOf(core, facts, place);
    if (core instanceof z.ZodArray) {
        const itemPlace = { ...place, noun: place.noun.replace(/s$/, ""), doc: facts.doc ?? place.doc };
        return { kind: "list", item: typeOf(core.element, itemPlace), maxItems: maxItemsOf(layers) };
    }
    throw new Error(`${place.path.join(".")}: the generator has no kind for zod's ${core?._zod.def.type}.`);
}

/** The object in a type, or in its list or map. */
export function objectIn(type: Type): ObjectType | undefined {
    if ("item" in type) return objectIn(type.item);
    return type.kind === "object" ? type : undefined;
}

/** The change that all fields of an object share, or else that of a type without fields. */
function changeOf(type: Type, declared: Change = "replace"): Change | undefined {
    const fields = objectIn(type)?.fields ?? [];
    if (fields.length === 0) return declared;
    const changes = [...new Set(fields.map(({ change }) => change))];
    return changes.length === 1 ? changes[0] : undefined;
}

function fieldOf(key: string, schema: Schema, outer: Place): Field {
    const facts = factsOf(schema);
    const path = [...outer.path, key];
    if (!facts.doc) throw new Error(`${path.join(".")}: has no \`doc\`.`);
    const change = outer.change ?? facts.change;
    const type = typeOf(schema, { names: outer.names, path, noun: key, change });
    return {
        key,
        type,
        summary: facts.doc,
        description: [facts.doc, facts.detail].filter(Boolean).join(" "),
        required: facts.required ?? !(schema instanceof z.ZodOptional),
        secret: facts.secret ?? false,
        change: changeOf(type, change),
        default: facts.default,
        defaultText: facts.defaultText,
        example: facts.example,
    };
}

export function modelOf(schema: Schema, name: string, description: string): ObjectType {
    const type = typeOf(schema, { names: new Map(), path: [], noun: name });
    if (type.kind !== "object") throw new Error(`${name}: is no object.`);
    return { ...type, name, description };
}

export interface PlacedField {
    path: Path;
    field: Field;
}

/** Every field at any depth, outer ones first. An item of a list is at index 0. */
export function fieldsIn(type: Type, path: Path = []): PlacedField[] {
    if (type.kind === "list") return fieldsIn(type.item, [...path, 0]);
    if (type.kind !== "object") return [];
    return type.fields.flatMap((field) => {
        const here = [...path, field.key];
        return [{ path: here, field }, ...fieldsIn(field.type, here)];
    });
}

/** The sentence that gives a list's limit, if the type has one. */
export const limitText = (type: Type): string | undefined =>
    type.kind === "list" && type.maxItems ? `Up to ${type.maxItems} entries.` : undefined;
