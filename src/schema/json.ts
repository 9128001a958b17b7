import isPlainObject from "lodash/isPlainObject";
import { UNKNOWN, type Props } from "./props";
import type { Path } from "./fields";

export const isObject = (value: unknown): value is Props => isPlainObject(value);

/** Every scalar in a JSON value, with its path. */
export function leaves(value: unknown, path: Path = []): [Path, unknown][] {
    if (Array.isArray(value)) return value.flatMap((item, index) => leaves(item, [...path, index]));
    if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key]));
    return [[path, value]];
}

export const unknownPaths = (value: unknown): Path[] =>
    leaves(value).flatMap(([path, leaf]) => (leaf === UNKNOWN ? [path] : []));

export const isKnown = (value: unknown): boolean => unknownPaths(value).length === 0;

export const startsWith = (path: Path, start: Path): boolean => start.every((part, index) => path[index] === part);

/** A path as the user would type it: `tpu.nodeSpec[0].node.metadata["startup-script"]`. */
export const formatPath = (path: Path): string =>
    path
        .map((part) =>
            typeof part === "string" && /^[a-z_]\w*$/i.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`,
        )
        .join("")
        .replace(/^\./, "");

/** One `undefined` at any depth makes the SDK lose a result, or hang. */
export const plain = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
