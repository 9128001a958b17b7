/** Puts `gcp:defaultLabels` into the arguments themselves, so that they are stored, compared and patched like any label. */
import isEmpty from "lodash/isEmpty";
import mapValues from "lodash/mapValues";
import { isObject } from "../schema/json";
import type { Props } from "../schema/props";
import { whenKnown } from "./inputs";

/** Changes an object, or one that is left out. Any other value stays as it is, for the provider's check to refuse. */
const inObject = (input: unknown, change: (object: Props) => Props): unknown =>
    whenKnown(input, (value) => (isObject(value) ? change(value) : (value ?? "") === "" ? change({}) : value));

export function withDefaultLabels(args: Props, defaults: Props): Props {
    if (isEmpty(defaults)) return args;
    const labelled = (node: Props): Props => ({
        ...node,
        labels: inObject(node.labels, (own) => ({
            ...own,
            ...mapValues(defaults, (value, key) => whenKnown(own[key], (given) => given ?? value)),
        })),
    });
    const withNode = (spec: Props): Props => ({ ...spec, node: inObject(spec.node, labelled) });
    if (!args.tpu) return withNode(args);

    // `tpu` may yet be an `Output` of nothing. Only what is there gets labels, as both forms together are refused.
    const ifGiven = (input: unknown, change: (object: Props) => Props): unknown =>
        whenKnown(input, (value) => (isObject(value) && !isEmpty(value) ? change(value) : value));
    const withSpecs = (tpu: Props): Props => ({
        ...tpu,
        nodeSpec: whenKnown(tpu.nodeSpec, (specs) =>
            Array.isArray(specs) ? specs.map((spec) => inObject(spec, withNode)) : specs,
        ),
    });
    return { ...args, node: ifGiven(args.node, labelled), tpu: ifGiven(args.tpu, withSpecs) };
}
