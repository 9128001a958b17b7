/** Faults that lie between arguments. They are found in the unparsed arguments, so that all faults show at once. */
import compact from "lodash/compact";
import sum from "lodash/sum";
import uniqBy from "lodash/uniqBy";
import { regionOf } from "../client/names";
import { acceleratorOf } from "../client/workers";
import type { ClaimFacts } from "./contract";
import { UNKNOWN, type Props } from "./props";
import type { Path } from "./fields";
import { formatPath, isKnown, isObject, startsWith, unknownPaths } from "./json";
import { MAX_LABELS, MAX_METADATA_KEYS } from "./nodeSchema";
import { DEFAULT_RUNTIMES } from "./runtimes";
import { formatFault, MAX_ZONES, tryParse, type Fault } from "./schema";
import { at, candidatesOf, isGiven, itemsAt, mayBeGiven, sourceOf, specPaths } from "./sources";
import type { Candidate, Source } from "./sources";
import { acceleratorName, durationMs, enumName, generation, project, timeMs, zone } from "./values";

const MAX_METADATA_KIB = 512;
const MAX_FLEX_START_MS = 7 * 86_400_000;
const PLACE = /(?:^|\/)(?:zones|regions|locations)\/([a-z]+-[a-z0-9-]+)\//;
const POLICY_FORMS = ["validUntilDuration", "validUntilTime", "validAfterDuration", "validAfterTime", "validInterval"];

type Defaults = Partial<Pick<ClaimFacts, "project" | "zone">>;

const faultIf = (condition: unknown, path: Path, message: string): Fault[] => (condition ? [{ path, message }] : []);

function atMostOne(args: Props, parent: Path, keys: string[], fix: string, given = isGiven): Fault[] {
    const [first, ...others] = keys.filter((key) => given(at(args, [...parent, key]).value));
    return others.map((key) => ({ path: [...parent, key], message: `cannot go with \`${first}\`. ${fix}` }));
}

const repeats = (sources: Source[], message: string): Fault[] =>
    sources.flatMap(({ path, value }, index) =>
        faultIf(isGiven(value) && sources.findIndex((other) => other.value === value) < index, path, message),
    );

function defaultFaults(args: Props, defaults: Defaults): Fault[] {
    const fault = (key: "project" | "zone", variable: string): Fault[] => {
        const value = defaults[key];
        if (value === UNKNOWN || tryParse({ project, zone }[key], value)) return [];
        const problem = value ? `is left out, and its default "${value}" is not a ${key}` : "is missing";
        const message = `${problem}. Set it here, or run \`pulumi config set gcp:${key} ...\`, or export ${variable}.`;
        return [{ path: [key], message }];
    };
    return [
        ...(mayBeGiven(args.project) ? [] : fault("project", "GOOGLE_PROJECT")),
        ...(mayBeGiven([args.zone, args.zones]) ? [] : fault("zone", "GOOGLE_ZONE")),
    ];
}

/** `parent` is the path of a fallback, or empty for the first choice. */
function termFaults(args: Props, parent: Path): Fault[] {
    const isTier = (value: unknown): boolean => value === true || isObject(value);
    const own = (...field: Path): Source => at(args, [...parent, ...field]);
    const model = own("provisioningModel");
    const standardSpot = tryParse(enumName, model.value) === "STANDARD" && isTier(own("spot").value);
    const run = sourceOf(args, [], { fallback: parent }, ["runDuration", "maxRunDuration"]);
    const tooLong =
        tryParse(enumName, model.value) === "FLEX_START" && (durationMs(run.value) ?? 0) > MAX_FLEX_START_MS;
    const changesNothing =
        parent.length > 0 && isObject(own().value) && !mayBeGiven({ ...(own().value as Props), after: undefined });
    return [
        ...atMostOne(
            args,
            parent,
            ["spot", "bestEffort", "guaranteed"],
            "A request has one kind of capacity, so keep one of the two.",
            isTier,
        ),
        ...faultIf(standardSpot, model.path, "STANDARD cannot go with `spot`. Take out `provisioningModel` or `spot`."),
        ...faultIf(tooLong, run.path, 'is over the flex-start limit. Ask for "7d" or less.'),
        ...atMostOne(args, own("runDuration").path, ["maxRunDuration", "terminationTime"], "Keep one of them."),
        ...faultIf(
            changesNothing && !["spot", "bestEffort", "guaranteed"].some((key) => isTier(own(key).value)),
            parent,
            "changes nothing. Give the fallback another `node` or another kind of capacity.",
        ),
    ];
}

function policyFaults(args: Props): Fault[] {
    const interval = ["queueingPolicy", "validInterval"];
    const [start = 0, end = Infinity] = ["startTime", "endTime"].map((key) =>
        timeMs(at(args, [...interval, key]).value),
    );
    const useInterval = "For a start and an end, use `validInterval: { startTime, endTime }`.";
    return [
        ...atMostOne(args, ["queueingPolicy"], POLICY_FORMS, useInterval),
        ...faultIf(start > end, interval, "starts after it ends. Swap the two times."),
    ];
}

function requestFaults(args: Props): Fault[] {
    const zones = candidatesOf(args).flatMap(({ entry, zone }) => (entry ? [{ path: entry, value: zone }] : []));
    const race = ["zones", "fallbacks"].find((key) => isGiven(args[key]));
    const fallbacks = itemsAt(args, ["fallbacks"]).map(({ path }) => path);
    const candidates = Math.max(zones.length, 1) * (fallbacks.length + 1);
    const adopts = args.adopt === true;
    const lacksId = !mayBeGiven(args.queuedResourceId);
    const specs = at(args, ["tpu", "nodeSpec"]);
    const lacksSpecs = mayBeGiven(args.tpu) && isKnown(args.tpu) && !mayBeGiven(specs.value);
    return [
        ...atMostOne(args, [], ["zones", "zone"], "Keep one of them."),
        ...repeats(zones, "names a zone a second time. Keep one entry for each zone."),
        ...["node", "nodeId", "multiNodeParams", "multisliceParams"].flatMap((key) =>
            atMostOne(args, [], ["tpu", key], "Move it into `tpu.nodeSpec`, or use the shorthand alone."),
        ),
        ...[[], ...fallbacks].flatMap((parent) => termFaults(args, parent)),
        ...policyFaults(args),
        ...faultIf(
            fallbacks.length > 0 && candidates > MAX_ZONES,
            ["fallbacks"],
            `make ${candidates} requests in these zones, and a race has at most ${MAX_ZONES}. Take out some zones or fallbacks.`,
        ),
        ...faultIf(
            race && args.waitFor === "accepted",
            ["waitFor"],
            `"accepted" cannot go with \`${race}\`: nothing would cancel the other requests after a grant. Take out \`waitFor\` or \`${race}\`.`,
        ),
        ...faultIf(
            args.onQuota === "wait" && args.waitFor !== "accepted" && isKnown(args.waitFor),
            ["onQuota"],
            '"wait" needs `waitFor: "accepted"`, as `up` would otherwise hold the stack while it waits for quota. Set that, or take out `onQuota`.',
        ),
        ...faultIf(adopts && lacksId, ["adopt"], "needs `queuedResourceId`, the id of the request to take over."),
        ...faultIf(
            isGiven(args.adoptFrom) && !adopts && isKnown(args.adopt),
            ["adoptFrom"],
            "needs `adopt: true`. Set that, or take out `adoptFrom`.",
        ),
        ...faultIf(
            adopts && race,
            ["adopt"],
            `cannot go with \`${race}\`. Declare the one request as it is, in its own \`zone\`.`,
        ),
        ...faultIf(lacksSpecs, specs.path, "is missing. Give a list with one node spec."),
    ];
}

function specFaults(args: Props): Fault[] {
    const specs = specPaths(args);
    const ids = specs.map((spec) => {
        const sources = [["nodeId"], ["multiNodeParams", "nodeIdPrefix"], ["multisliceParams", "nodeIdPrefix"]];
        return sources.map((field) => at(args, [...spec, ...field])).find(({ value }) => mayBeGiven(value));
    });
    const namings = ["multiNodeParams", "multisliceParams", "nodeId"];
    const lacksId = (spec: Path, index: number): boolean => !ids[index] && isKnown(at(args, spec).value);
    const unnamed = specs.length > 1 ? specs.filter(lacksId) : [];
    const missing = "is missing. Each of several node specs needs an id of its own.";
    return [
        ...specs.flatMap((spec) =>
            atMostOne(args, spec, namings, "Slices are named by `nodeIdPrefix`; keep one of the two."),
        ),
        ...unnamed.map((spec) => ({ path: [...spec, "nodeId"], message: missing })),
        ...repeats(compact(ids), "is the id of an earlier node spec. Give each node spec its own id."),
    ];
}

/** A path that names a zone or region works only there. */
function placeFaults({ path, value }: Source, { zone, entry }: Candidate): Fault[] {
    const place = typeof value === "string" && PLACE.exec(value)?.[1];
    if (!zone || !place || place === zone || place === regionOf(zone)) return [];
    const fix = entry
        ? `Give ${formatPath(entry)} its own value, as in { zone: "${zone}", ... }.`
        : "Name a resource in the TPU's own zone or region.";
    return [{ path, message: `is in ${place}, so it cannot work in ${zone}. ${fix}` }];
}

function parentFaults(args: Props, spec: Path, { zone }: Candidate, projectId: string | undefined): Fault[] {
    const { path, value } = at(args, [...spec, "parent"]);
    if (spec.length === 0 || typeof value !== "string" || !isGiven(value)) return [];
    const [, owner = "", place] = /^projects\/([^/]+)\/locations\/([^/]+)$/.exec(value.trim()) ?? [];
    const sameProject = !projectId || owner === projectId || /^\d+$/.test(owner) || /^\d+$/.test(projectId);
    const wanted = `projects/${projectId ?? "PROJECT"}/locations/${zone ?? "ZONE"}`;
    const message = `does not agree with ${wanted}. Leave it out: it is derived from \`project\` and \`zone\`.`;
    return faultIf(!place || !sameProject || place !== (zone ?? place), path, message);
}

/** A zone's entry and a fallback add their keys to those of the node. The schema has judged each map alone. */
function mergedMapFaults(args: Props, layers: Path[], key: "labels" | "metadata", mostKeys: number): Fault[] {
    const maps = layers.map((layer) => at(args, [...layer, key])).filter(({ value }) => isObject(value));
    const last = maps.at(-1);
    if (!last) return [];
    const entries = Object.entries(Object.assign({}, ...maps.map(({ value }) => value)) as Props);
    const others = maps.slice(0, -1).map(({ path }) => formatPath(path));
    const bytes = sum(entries.map(([name, value]) => Buffer.byteLength(name) + Buffer.byteLength(String(value))));
    return [
        ...faultIf(
            others.length > 0 && entries.length > mostKeys,
            last.path,
            `makes ${entries.length} keys together with ${others.join(" and ")}, and the limit is ${mostKeys}. Take some out.`,
        ),
        ...faultIf(
            key === "metadata" && bytes > MAX_METADATA_KIB * 1024,
            last.path,
            `is over ${MAX_METADATA_KIB} KiB in all. Put the largest values in a bucket.`,
        ),
    ];
}

/** Whether the node's accelerator is known to have no default runtime. The last layer that names an accelerator counts. */
function lacksDefaultRuntime(args: Props, layers: Path[]): boolean {
    const families = layers.map((layer) => {
        const [type, kind] = [["acceleratorType"], ["acceleratorConfig", "type"]].map(
            (path) => at(args, [...layer, ...path]).value,
        );
        if (type === UNKNOWN || kind === UNKNOWN) return UNKNOWN;
        const acceleratorType = tryParse(acceleratorName, type);
        const acceleratorConfig = { type: tryParse(generation, kind) };
        return acceleratorOf({ acceleratorType, acceleratorConfig }).family || acceleratorType;
    });
    const family = families.findLast(Boolean);
    return !!family && family !== UNKNOWN && !Object.hasOwn(DEFAULT_RUNTIMES, family);
}

function nodeFaults(args: Props, spec: Path, candidate: Candidate, unknowns: Path[]): Fault[] {
    const field = (...path: Path): Source => sourceOf(args, spec, candidate, ["node", ...path]);
    const layers = compact([spec, candidate.entry, candidate.fallback]).map((path) => [...path, "node"]);
    const inSight =
        !layers.some((layer) => unknowns.some((unknown) => startsWith(layer, unknown))) && args.tpu !== UNKNOWN;
    const needs = (keys: [string, ...string[]], fix: string): Fault[] =>
        faultIf(
            inSight && !keys.some((key) => mayBeGiven(field(key).value)),
            field(keys[0]).path,
            `is missing. ${fix}`,
        );
    const within = (list: string, key: string): Source[] =>
        itemsAt(args, field(list).path).map(({ path }) => at(args, [...path, key]));
    return [
        ...(args.adopt === true
            ? needs(["runtimeVersion"], "Name the one that the request has, as `pulumi-tpu import` does.")
            : []),
        ...(lacksDefaultRuntime(args, layers)
            ? needs(
                  ["runtimeVersion"],
                  'This generation has no default. Name the TPU software, such as "v2-alpha-tpuv6e".',
              )
            : []),
        ...needs(
            ["acceleratorType", "acceleratorConfig"],
            'Name the TPU, such as "v6e-8", or give `acceleratorConfig`.',
        ),
        ...layers.flatMap((layer) => [
            ...atMostOne(args, layer, ["acceleratorType", "acceleratorConfig"], "Keep one of them."),
            ...atMostOne(args, layer, ["networkConfigs", "networkConfig"], "Move it into the list."),
        ]),
        ...mergedMapFaults(args, layers, "labels", MAX_LABELS),
        ...mergedMapFaults(args, layers, "metadata", MAX_METADATA_KEYS),
        ...repeats(within("dataDisks", "sourceDisk"), "names a disk a second time. Take it out."),
        ...[
            ...within("dataDisks", "sourceDisk"),
            ...within("networkConfigs", "subnetwork"),
            field("networkConfig", "subnetwork"),
            field("bootDiskConfig", "customerEncryptionKey", "kmsKeyName"),
            field("bootDiskConfig", "storagePool"),
            field("schedulingConfig", "reservationName"),
        ].flatMap((source) => placeFaults(source, candidate)),
    ];
}

export function conflicts(args: Props, defaults: Defaults): Fault[] {
    const projectId = tryParse(project, mayBeGiven(args.project) ? args.project : defaults.project);
    const choices = [undefined, ...itemsAt(args, ["fallbacks"]).map(({ path }) => path)];
    const candidates = candidatesOf(args, defaults.zone).flatMap((it) =>
        choices.map((fallback) => ({ ...it, fallback })),
    );
    const specs = specPaths(args);
    // Only an unknown that stands for a whole node, or for more, hides which fields the node has.
    const unknowns = unknownPaths(args).filter((path) => !path.slice(0, -1).includes("node"));
    const inZones = candidates.flatMap((candidate) => [
        ...placeFaults(sourceOf(args, [], candidate, ["reservationName"]), candidate),
        ...specs.flatMap((spec) => [
            ...parentFaults(args, spec, candidate, projectId),
            ...nodeFaults(args, spec, candidate, unknowns),
        ]),
    ]);
    const faults = [...defaultFaults(args, defaults), ...requestFaults(args), ...specFaults(args), ...inZones];
    return uniqBy(faults, formatFault);
}
