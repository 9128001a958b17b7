/** What a Command needs of its TPU's arguments. The TPU's outputs would not do: at preview they are unknown. */
import type { Props } from "../schema/props";
import { isObject } from "../schema/json";
import { whenKnown } from "./inputs";

/** The keys, at any depth, that say how many workers a TPU has, and what it means that it has no request. */
const KEYS = [
    ...["tpu", "nodeSpec", "zones", "zone", "fallbacks", "node", "multiNodeParams", "multisliceParams", "nodeCount"],
    ...["acceleratorType", "acceleratorConfig", "type", "topology"],
    ...["onQuota", "onEnded", "runDuration", "maxRunDuration", "terminationTime", "seconds"],
];

export const pruned = (input: unknown): unknown =>
    whenKnown(input, (value) => {
        if (Array.isArray(value)) return value.map(pruned);
        if (!isObject(value)) return value;
        const kept = Object.entries(value).filter(([key]) => KEYS.includes(key));
        return Object.fromEntries(kept.map(([key, item]) => [key, pruned(item)]));
    });

/** By `QueuedResource`. */
export const declarations = new WeakMap<object, { inputs: Props; identity: unknown }>();
