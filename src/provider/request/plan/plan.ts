/** From arguments to the API requests that they stand for, one for each choice and zone. */
import mapValues from "lodash/mapValues";
import mergeWith from "lodash/mergeWith";
import omit from "lodash/omit";
import sumBy from "lodash/sumBy";
import zipObject from "lodash/zipObject";
import { locationName, requestName } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { NodeFields, NodeSpec, RequestBody } from "../../../client/types";
import { acceleratorOf, acceleratorTypeOf, coreCount } from "../../../client/workers";
import type { ClaimFacts } from "../../../schema/contract";
import { CLAIM_LABEL, STACK_LABELS } from "../../../schema/labels";
import { plain } from "../../../schema/json";
import { DEFAULT_RUNTIMES } from "../../../schema/runtimes";
import { tryParse, type Args } from "../../../schema/schema";
import * as values from "../../../schema/values";
import { choicesOf, termsOf, withSlot } from "./fallbacks";

const MAX_LABELS = 64;

export interface Plan {
    /** The request's full name. */
    name: string;
    body: RequestBody;
    /** 0, or the place of its entry in `fallbacks`, from 1. */
    choice?: number;
}

/** What applies where the arguments are silent. */
export interface Defaults {
    project: string;
    zone: string;
    id: string;
    /** The value of the claim's label. Plans that are only compared leave it out. */
    token?: string;
    /** The slot of each choice, unless they are in order. */
    slots?: number[];
    /** The default runtimes that are settled, by family. */
    runtimes?: Record<string, string>;
}

/** A default that is missing or not known yet is `""`, which equals no real name. */
export const defaultsOf = ({ id, project, zone }: ClaimFacts): Defaults => ({
    id: tryParse(values.resourceId, id) ?? "",
    project: tryParse(values.project, project) ?? "",
    zone: tryParse(values.zone, zone) ?? "",
});

/** Setting one of a pair in an override drops the other. */
const ALTERNATIVES = new Map([
    ["acceleratorType", "acceleratorConfig"],
    ["acceleratorConfig", "acceleratorType"],
    ["networkConfig", "networkConfigs"],
    ["networkConfigs", "networkConfig"],
]);

/** Objects are merged key by key; a list takes the place of a list. */
function overridden(node: NodeFields = {}, override: NodeFields = {}): NodeFields {
    const kept = omit(
        node,
        Object.keys(override).flatMap((key) => ALTERNATIVES.get(key) ?? []),
    );
    return mergeWith({}, kept, override, (_, value: unknown) => (Array.isArray(value) ? value : undefined));
}

function diskPath(disk: string, project: string, zone: string): string {
    if (disk.startsWith("projects/")) return disk;
    return `projects/${project}/${disk.startsWith("zones/") ? disk : `zones/${zone}/disks/${disk}`}`;
}

/** The metadata keys whose values a worker runs. */
const SCRIPT_KEYS = ["startup-script", "shutdown-script"];

/** A byte order mark or CRLF line ends, as some editors save them, break a script on the worker. */
export function withCleanScripts(metadata?: Record<string, string>): Record<string, string> | undefined {
    const clean = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    return metadata && mapValues(metadata, (text, key) => (SCRIPT_KEYS.includes(key) ? clean(text) : text));
}

type ZoneEntry = NonNullable<Args["zones"]>[number];

export const zoneEntries = (args: Args, { zone }: Defaults): ZoneEntry[] => args.zones ?? [{ zone: args.zone ?? zone }];

/** In order of preference: by choice, then by zone. */
export const plansFor = (args: Args, defaults: Defaults): Plan[] =>
    choicesOf(args).flatMap((choice) => zoneEntries(args, defaults).map((it) => planFor(args, defaults, it, choice)));

const nodeOf = (args: Args, spec: { node?: NodeFields }, entry: ZoneEntry, choice: number): NodeFields =>
    overridden(overridden(spec.node, entry.node), args.fallbacks?.[choice - 1]?.node);

function defaultRuntime(node: NodeFields, { runtimes }: Defaults): string | undefined {
    const { family } = acceleratorOf(node);
    return runtimes?.[family] ?? DEFAULT_RUNTIMES[family];
}

/** Adds the default runtimes that these arguments use. The state stores them, so that a later default replaces no TPU. */
export function settledRuntimes(args: Args, defaults: Defaults): Defaults["runtimes"] {
    const nodes = choicesOf(args).flatMap((choice) =>
        zoneEntries(args, defaults).flatMap((entry) =>
            (args.tpu?.nodeSpec ?? [args]).map((spec) => nodeOf(args, spec, entry, choice)),
        ),
    );
    return nodes.reduce((settled, node) => {
        const runtime = !node.runtimeVersion && defaultRuntime(node, defaults);
        return runtime ? { ...settled, [acceleratorOf(node).family]: runtime } : settled;
    }, defaults.runtimes);
}

function planFor(args: Args, defaults: Defaults, entry: ZoneEntry, choice: number): Plan {
    const project = args.project ?? defaults.project;
    const parent = locationName(project, entry.zone);
    const inSlot = (id: string): string => withSlot(id, defaults.slots?.[choice] ?? choice);
    const id = inSlot(args.queuedResourceId ?? defaults.id);
    const nodeSpec = (args.tpu?.nodeSpec ?? [args]).map((spec): NodeSpec => {
        const slices = spec.multiNodeParams ?? spec.multisliceParams;
        const node = nodeOf(args, spec, entry, choice);
        const runtimeVersion = node.runtimeVersion ?? defaultRuntime(node, defaults);
        const dataDisks = node.dataDisks?.map((it) => ({
            ...it,
            sourceDisk: diskPath(it.sourceDisk, project, entry.zone),
        }));
        const labels = defaults.token ? { ...node.labels, [CLAIM_LABEL]: defaults.token } : node.labels;
        return {
            parent,
            multiNodeParams: slices && { ...slices, nodeIdPrefix: slices.nodeIdPrefix && inSlot(slices.nodeIdPrefix) },
            nodeId: slices ? undefined : spec.nodeId ? inSlot(spec.nodeId) : id,
            node: { ...node, runtimeVersion, dataDisks, labels, metadata: withCleanScripts(node.metadata) },
        };
    });
    const terms = termsOf({ ...args, reservationName: entry.reservationName ?? args.reservationName }, choice);
    const reservationName = terms.reservationName?.replace(/^[^/]+$/, (short) => `${parent}/reservations/${short}`);
    return { name: requestName(parent, id), body: plain({ tpu: { nodeSpec }, ...terms, reservationName }), choice };
}

/** The labels that name a stack and its project, as far as there is room. They are no declared entries, and cause no patch. */
export function stackLabels(urn: string, labels: Record<string, string> = {}): Record<string, string> {
    const names = /^urn:pulumi:(.+?)::(.+?)::/.exec(urn)?.slice(1) ?? [];
    const values = names.map((name) =>
        name
            .toLowerCase()
            .replace(/[^a-z0-9_-]/g, "-")
            .slice(0, 63),
    );
    const room = Math.max(MAX_LABELS - Object.keys(labels).length, 0);
    return zipObject(STACK_LABELS.slice(0, Math.min(room, values.length)), values);
}

export function withStackLabels(body: RequestBody, urn: string): RequestBody {
    const labelled = ({ node, ...spec }: NodeSpec): NodeSpec => ({
        ...spec,
        node: { ...node, labels: { ...stackLabels(urn, node?.labels), ...node?.labels } },
    });
    return { ...body, tpu: { nodeSpec: specsOf(body).map(labelled) } };
}

const sumOverSlices = (body: RequestBody, count: (node: NodeFields) => number): number =>
    sumBy(specsOf(body), ({ node = {}, nodeId, multiNodeParams }) => {
        const slices = nodeId ? 1 : (multiNodeParams?.nodeCount ?? 1);
        return acceleratorTypeOf(node) ? count(node) * slices : 0;
    });

export const chipsOf = (body: RequestBody): number => sumOverSlices(body, (node) => acceleratorOf(node).chips);
export const coresOf = (body: RequestBody): number => sumOverSlices(body, coreCount);
