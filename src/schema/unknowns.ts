/** What can be said of inputs that are not all known: at preview, or when the engine tries out a dependency's replace. */
import cloneDeep from "lodash/cloneDeep";
import unset from "lodash/unset";
import { immutablesKey } from "./contract";
import { UNKNOWN, type Props } from "./props";
import { ruleFor } from "./fields";
import { formatPath, isKnown, unknownPaths } from "./json";
import { argumentsOf, parseArgs, type Args } from "./schema";
import { at, candidatesOf } from "./sources";

export interface Known {
    /** Immutable arguments that may change. */
    immutable: string[];
    /** Whether anything that counts is unknown. */
    partial: boolean;
    /** The arguments without the unknown ones, if that leaves a request to compare. */
    args?: Args;
}

/** Once a request is granted, only its entries of `zones` and `fallbacks` count. */
export function whatIsKnown(inputs: Props, granted?: { zone: string; choice: number }): Known {
    const args = cloneDeep(argumentsOf(inputs));
    const entry = candidatesOf(args).find(({ zone }) => zone !== undefined && zone === granted?.zone)?.entry;
    if (entry) args.zones = [at(args, entry).value];
    // Empty entries take the place of the others that are not known, so that each keeps its index.
    if (granted && Array.isArray(args.fallbacks))
        args.fallbacks = args.fallbacks.map((it: unknown, index) =>
            isKnown(it) || index + 1 === granted.choice ? it : {},
        );
    else if (granted?.choice === 0 && args.fallbacks === UNKNOWN) args.fallbacks = [{}];

    const rules = unknownPaths(args).map(ruleFor);
    const markers = Object.keys(inputs).filter((key) =>
        granted
            ? [undefined, granted.zone, granted.choice].map(immutablesKey).includes(key)
            : key.startsWith(immutablesKey()),
    );
    const fedOnlyInPlace = markers.length > 0 && markers.every((key) => inputs[key] !== UNKNOWN);
    const replacing = rules.filter(({ change }) => change === "replace").map(({ field }) => formatPath(field));
    const immutable = replacing.filter(
        (path) => !(fedOnlyInPlace && ["node", "tpu", "zones", "fallbacks"].includes(path)),
    );
    if (replacing.length > 0) return { immutable, partial: true };

    for (const { field } of rules) unset(args, field);
    return { immutable, partial: rules.length > 0, args: parseArgs(args) };
}
