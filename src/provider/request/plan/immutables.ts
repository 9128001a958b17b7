/** Compares what cannot change in place, by meaning: a default, a short name and its full path are all the same. */
import { isDeepStrictEqual } from "node:util";
import get from "lodash/get";
import partition from "lodash/partition";
import pickBy from "lodash/pickBy";
import uniqWith from "lodash/uniqWith";
import { idOf, projectOf, regionOf, zoneOf } from "../../../client/names";
import { isSet, nodeIdsOf, specsOf } from "../../../client/requests";
import type { NetworkConfig, NodeFields, QueuedResource } from "../../../client/types";
import { NODE_RULES } from "../../../schema/fields";
import type { Args } from "../../../schema/schema";
import { durationMs, timeMs, withoutHost } from "../../../schema/values";
import { plansFor, type Plan } from "./plan";

/** By argument path. A field at its default is absent. */
type Immutables = Record<string, unknown>;

const NODE_PATHS = Object.keys(NODE_RULES).filter((path) => NODE_RULES[path] === "replace");

function networkMeaning(config: NetworkConfig, name: string): NetworkConfig {
    const shorten = (path: string | undefined, scope: string): string | undefined => {
        const short = withoutHost(path ?? "")
            .replace(`projects/${projectOf(name)}/`, "")
            .replace(scope, (found, at) => (at === 0 ? "" : found));
        return short === "default" ? undefined : short;
    };
    const network = shorten(config.network, "global/networks/");
    const subnetwork = shorten(config.subnetwork, `regions/${regionOf(zoneOf(name))}/subnetworks/`);
    return pickBy({ ...config, network, subnetwork }, isSet);
}

function nodeMeaning(node: NodeFields, name: string): Immutables {
    const spelled = {
        ...node,
        networkConfig: networkMeaning(node.networkConfig ?? {}, name),
        networkConfigs: node.networkConfigs?.map((config) => networkMeaning(config, name)),
    };
    const values = NODE_PATHS.map((path): [string, unknown] => {
        const value: unknown = get(spelled, path);
        if (path === "serviceAccount.scope") return [path, [...new Set(value as string[] | undefined)].sort()];
        if (path.endsWith("kmsKeyName"))
            return [path, (value as string | undefined)?.replace(/\/cryptoKeyVersions\/1$/, "")];
        return [path, value];
    });
    return pickBy(Object.fromEntries(values), isSet);
}

/** One value where all agree, so that a multislice equals its echo, which has a spec for each slice. */
function merged(values: unknown[]): unknown {
    return uniqWith(values, isDeepStrictEqual).length > 1 ? values : values[0];
}

function immutablesOf({ name, body }: Plan): Immutables {
    const specs = specsOf(body)
        .map((spec) => ({ spec, ids: nodeIdsOf(spec, idOf(name)), node: nodeMeaning(spec.node ?? {}, name) }))
        .flatMap(({ ids, ...rest }) => ids.map((id) => ({ id, ...rest })))
        .sort((a, b) => a.id.localeCompare(b.id));
    const implied = body.spot ? "SPOT" : "STANDARD";
    const fields = {
        spot: body.spot && true,
        bestEffort: body.bestEffort && true,
        guaranteed: body.guaranteed && true,
        "guaranteed.minDuration": durationMs(body.guaranteed?.minDuration),
        "guaranteed.reserved": body.guaranteed?.reserved,
        reservationName: withoutHost(body.reservationName ?? "").replace("/zones/", "/locations/"),
        provisioningModel: body.provisioningModel === implied ? undefined : body.provisioningModel,
        "runDuration.maxRunDuration": durationMs(body.runDuration?.maxRunDuration),
        "runDuration.terminationTime": timeMs(body.runDuration?.terminationTime),
        [specs.length > specsOf(body).length || specs.length > 1 ? "multiNodeParams" : "nodeId"]: specs.map(
            ({ id }) => id,
        ),
        "multiNodeParams.workloadType": merged(specs.map(({ spec }) => spec.multiNodeParams?.workloadType)),
        ...Object.fromEntries(NODE_PATHS.map((path) => [`node.${path}`, merged(specs.map(({ node }) => node[path]))])),
    };
    return pickBy(fields, isSet);
}

const differing = (a: Immutables, b: Immutables): string[] =>
    Object.keys({ ...a, ...b }).filter((path) => !isDeepStrictEqual(a[path], b[path]));

/** The immutable fields in which two plans of the same name differ. */
export const changedFields = (before: Plan, after: Plan): string[] =>
    differing(immutablesOf(before), immutablesOf(after));

/** The immutable fields in which a live request's echo, read whole, differs from a plan. Google may be the cause. */
export function differencesFromEcho(plan: Plan, live: QueuedResource): string[] {
    // Get rewrites a multislice into plain specs, and the workload type goes with `multiNodeParams`.
    const echoesSlices = specsOf(live).some((spec) => spec.multiNodeParams);
    // It may also give the accelerator in both of its forms, of which a request can name only one.
    const echoesBoth = specsOf(live).every(({ node }) => node?.acceleratorType && node.acceleratorConfig?.topology);
    const otherForm = specsOf(plan.body)[0]?.node?.acceleratorType ? "node.acceleratorConfig" : "node.acceleratorType";
    return changedFields(plan, { name: plan.name, body: live })
        .filter((path) => echoesSlices || path !== "multiNodeParams.workloadType")
        .filter((path) => !(echoesBoth && path.startsWith(otherForm)));
}

/** Google fills these in, adds to them, or writes the project's number into them. */
const REWRITTEN = /^(reservationName|provisioningModel|node\.(serviceAccount\.scope|schedulingConfig\.\w+))$/;

/**
 * Holds a plan against a request that an interrupted run left. The echo has Google's defaults in it, so a difference
 * counts only if it was edited since the request was `sent`, or cannot be Google's doing: both sides give a value, or it
 * is the tier. What was sent is unknown once the pending creates are cleared.
 */
export function leftOverMismatches(plan: Plan, live: QueuedResource, sent: Plan[]): string[] {
    const edited = sent.flatMap((earlier) => changedFields(earlier, plan));
    const sides = [plan, { name: plan.name, body: live }].map(immutablesOf);
    const isCertain = (path: string): boolean =>
        edited.includes(path) ||
        ["spot", "bestEffort", "guaranteed", "multiNodeParams"].includes(path) ||
        (sides.every((side) => path in side) && !REWRITTEN.test(path));
    return differencesFromEcho(plan, live).filter(isCertain);
}

/** Holds arguments against a request that was made elsewhere. What they leave out stays as it is. */
export function adoptionFit(args: Args, plan: Plan, live: QueuedResource): { mismatched: string[]; omitted: string[] } {
    const namesNodes = (args.tpu?.nodeSpec ?? [args]).some(
        (it) => it.nodeId ?? it.multiNodeParams ?? it.multisliceParams,
    );
    const isDeclared = (path: string): boolean =>
        path === "nodeId" || path === "multiNodeParams"
            ? namesNodes
            : [args, ...specsOf(plan.body)].some((holder) => get(holder, path) !== undefined);
    const [mismatched, omitted] = partition(differencesFromEcho(plan, live), isDeclared);
    return { mismatched, omitted };
}

/** The immutable fields of a request that these arguments would not match, or leave out, if they adopted it. */
export const adoptionGaps = (args: Args, request: QueuedResource): string[] =>
    plansFor(args, { project: "", zone: "", id: "" }).flatMap((plan) =>
        Object.values(adoptionFit(args, plan, request)).flat(),
    );
