/** Objects and optional fields, as every part of the schema builds them. */
import { z } from "zod";
import { isObject } from "./json";
import { unknownKeyHint } from "./hints";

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

/** A field for which `""`, `{}` and `[]` mean what leaving it out means. */
export function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
    const dropEmpty = (value: unknown): unknown => (isEmpty(value) ? undefined : value);
    return z
        .preprocess(dropEmpty, schema.optional())
        .transform(dropEmpty as (value?: T) => T | undefined)
        .optional();
}

/** A list that is refused at once, item by item unread, when it is too long. */
export function list<T>(item: z.ZodType<T>, most: number): z.ZodType<T[]> {
    return z.array(z.unknown()).max(most, `has more than ${most} entries. Take some out.`).pipe(z.array(item));
}
