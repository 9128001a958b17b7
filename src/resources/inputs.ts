/** Walks arguments in which any value may be a promise or an `Output`, without merging those into one. */
import * as pulumi from "@pulumi/pulumi";
import { immutablesKey } from "../schema/contract";
import type { Props } from "../schema/props";
import { ruleFor } from "../schema/fields";
import type { Path } from "../schema/fields";

export const isPending = (value: unknown): boolean => pulumi.Output.isInstance(value) || value instanceof Promise;

const isRecord = (value: unknown): value is Props =>
    typeof value === "object" && value !== null && !isPending(value) && !pulumi.Resource.isInstance(value);

/** Applies `change` to the value itself, or to what it resolves to. */
export function whenKnown(value: unknown, change: (value: unknown) => unknown): unknown {
    if (pulumi.Output.isInstance(value)) return value.apply((known) => whenKnown(known, change));
    return value instanceof Promise ? value.then((known) => whenKnown(known, change)) : change(value);
}

function outputsIn(value: unknown, path: Path = []): [Path, pulumi.Output<unknown>][] {
    if (isPending(value)) return [[path, pulumi.output(value)]];
    if (Array.isArray(value)) return value.flatMap((item, index) => outputsIn(item, [...path, index]));
    return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => outputsIn(item, [...path, key])) : [];
}

export async function secretPathsIn(args: Props): Promise<Path[]> {
    const paths = outputsIn(args).map(async ([path, output]) => ((await pulumi.isSecret(output)) ? [path] : []));
    return (await Promise.all(paths)).flat();
}

/** See `immutablesKey`. */
export function immutableMarkers(args: Props): Props {
    const groups = new Map<string, pulumi.Output<unknown>[]>([[immutablesKey(), []]]);
    for (const [path, output] of outputsIn(args).filter(([path]) => ruleFor(path).change === "replace")) {
        const zone = path[0] === "zones" && path.length > 2 && (args.zones as Props[])[Number(path[1])]?.zone;
        const choice = path[0] === "fallbacks" && path.length > 1 ? Number(path[1]) + 1 : undefined;
        const key = immutablesKey(typeof zone === "string" && /^[a-z0-9-]+$/.test(zone) ? zone : choice);
        groups.set(key, [...(groups.get(key) ?? []), output]);
    }
    return Object.fromEntries(
        [...groups].map(([key, outputs]) => [key, pulumi.unsecret(pulumi.all(outputs).apply(() => true))]),
    );
}

/** The zones alone, so that the claim neither waits for nor stores what the entries override. */
export const zoneNames = (zones: unknown): unknown =>
    whenKnown(zones, (entries) =>
        Array.isArray(entries)
            ? entries.map((item) => whenKnown(item, (entry) => (isRecord(entry) ? entry.zone : entry)))
            : undefined,
    );
