/** Finds where in the arguments, unchecked and as the user spelled them, each part of a request comes from. */
import get from "lodash/get";
import { UNKNOWN, type Props } from "./props";
import type { Path } from "./fields";
import { isObject, leaves } from "./json";
import { tryParse } from "./schema";
import { isEmpty } from "./shapes";
import { zone } from "./values";

export interface Source {
    path: Path;
    value: unknown;
}

/** A zone that the request may go to. `entry` is its place in `zones`, and `fallback` in `fallbacks`. */
export interface Candidate {
    zone?: string;
    entry?: Path;
    fallback?: Path;
}

export const at = (args: Props, path: Path): Source => ({ path, value: path.length > 0 ? get(args, path) : args });

/** Not left out, though perhaps unknown. */
export const mayBeGiven = (value: unknown): boolean => leaves(value).some(([, leaf]) => !isEmpty(leaf));

/** Certain to be there, whatever the unknowns turn out to be. */
export const isGiven = (value: unknown): boolean =>
    leaves(value).some(([, leaf]) => !isEmpty(leaf) && leaf !== UNKNOWN);

export function itemsAt(args: Props, path: Path): Source[] {
    const { value } = at(args, path);
    return Array.isArray(value) ? value.map((item: unknown, index) => ({ path: [...path, index], value: item })) : [];
}

/** The path of each node spec. That of the shorthand is empty. */
export const specPaths = (args: Props): Path[] =>
    mayBeGiven(args.tpu) ? itemsAt(args, ["tpu", "nodeSpec"]).map(({ path }) => path) : [[]];

export function candidatesOf(args: Props, defaultZone?: string): Candidate[] {
    if (!mayBeGiven(args.zones)) return [{ zone: tryParse(zone, mayBeGiven(args.zone) ? args.zone : defaultZone) }];
    return itemsAt(args, ["zones"]).map(({ path, value }) => ({
        zone: tryParse(zone, isObject(value) ? value.zone : value),
        entry: path,
    }));
}

/** Where a field is set: in the fallback if there, else in the zone's entry, else under `base`. */
export function sourceOf(args: Props, base: Path, { entry, fallback }: Candidate, field: Path): Source {
    const overrides = [fallback, entry].flatMap((path) => (path ? at(args, [...path, ...field]) : []));
    return overrides.find(({ value }) => !isEmpty(value)) ?? at(args, [...base, ...field]);
}
