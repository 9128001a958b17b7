import { argsSchema } from "../../src/schema/schema";

function pathsIn(schema, path) {
    const { type, shape, element, innerType, in: before, out: after } = schema.def;
    if (type === "object" && Object.keys(shape).length > 0)
        return Object.entries(shape).flatMap(([key, inner]) => pathsIn(inner, [...path, key]));
    const inner =
        type === "array"
            ? pathsIn(element, [...path, 0])
            : [innerType, before, after].filter(Boolean).flatMap((part) => pathsIn(part, path));
    const deeper = inner.filter((found) => typeof found.at(-1) === "string" && found.length > path.length);
    return deeper.length > 0 ? deeper : [path];
}

/** The path of every argument that holds no further arguments. An item of a list is at index 0. */
export const argumentPaths = () => pathsIn(argsSchema, []);
