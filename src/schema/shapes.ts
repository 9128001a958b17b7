/** Objects and fields, as every part of the schema builds them. */
import { z } from "zod";
import type { Change } from "./change";
import { unknownKeyHint } from "./hints";
import { isObject } from "./json";

/** What `npm run generate` needs to know of a field beside its zod type. */
export interface About {
    /** The field's meaning, for hover text and the reference's table. */
    doc?: string;
    /** Follows `doc` in hover text only: what the manual says elsewhere, or what the reference can do without. */
    detail?: string;
    /** Holds for all that is inside the field too. Without it, a change replaces. */
    change?: Change;
    /** What leaving the field out means, as a value or in words. Parsing does not fill it in. */
    default?: string | boolean;
    defaultText?: string;
    /** A valid value. A field whose text has a pattern needs one, as a test sends it. */
    example?: z.core.util.JSONType;
    secret?: boolean;
    /** Required by the public type, though the check for it is in `conflicts.ts`. */
    required?: boolean;
    /** The name of an object's public type. Without it, the name comes from the field's key. */
    title?: string;
    /** For a scalar that has several spellings. */
    kind?: "duration" | "time" | "int64" | "text" | "indexes" | "any" | "tpu";
    /** A scalar that may stand for the object. */
    shorthand?: "boolean" | "string";
}

export const abouts = z.registry<About>();

export function about<Schema extends z.ZodType>(schema: Schema, facts: About | string): Schema {
    const copy = schema.clone();
    abouts.add(copy, typeof facts === "string" ? { doc: facts } : facts);
    return copy;
}

/** An object that refuses unknown keys. The message has a line for each. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
    return z.strictObject(shape, {
        error: (issue) =>
            issue.code === "unrecognized_keys"
                ? issue.keys.map((key) => unknownKeyHint(key, Object.keys(shape))).join("\n")
                : undefined,
    });
}

export const isEmpty = (value: unknown): boolean =>
    value === undefined ||
    value === null ||
    value === "" ||
    ((Array.isArray(value) || isObject(value)) && Object.values(value).every((item) => item === undefined));

/** An optional field for which `""`, `{}` and `[]` mean what leaving it out means. */
export function field<T>(schema: z.ZodType<T>, facts: About | string): z.ZodOptional<z.ZodType<T | undefined>> {
    const dropEmpty = <Value>(value: Value): Value | undefined => (isEmpty(value) ? undefined : value);
    return about(z.preprocess(dropEmpty, schema.optional()).transform(dropEmpty).optional(), facts);
}

export const flag = (doc: string, change?: Change, detail?: string): z.ZodOptional<z.ZodBoolean> =>
    about(z.boolean().optional(), { doc, detail, change, default: false });

/** A list that is refused at once, item by item unread, when it is too long. */
export function list<T>(item: z.ZodType<T>, most: number): z.ZodType<T[]> {
    return z.array(z.unknown()).max(most, `has more than ${most} entries. Take some out.`).pipe(z.array(item));
}
