/** From a live request to the arguments that adopt it as it is. */
import { isDeepStrictEqual } from "node:util";
import difference from "lodash/difference";
import isEmpty from "lodash/isEmpty";
import omit from "lodash/omit";
import pick from "lodash/pick";
import uniqWith from "lodash/uniqWith";
import { idOf, projectOf, zoneOf } from "../../client/names";
import { nodeIdsOf, specsOf } from "../../client/requests";
import type { Node, NodeFields, NodeSpec } from "../../client/types";
import type { Props } from "../../schema/props";
import { ARGUMENT_KEYS, NODE_RULES } from "../../schema/fields";
import { conflicts } from "../../schema/conflicts";
import { argsSchema, faultsOf, formatFault, parseArgs } from "../../schema/schema";
import { plain } from "../../schema/json";
import { condition } from "../../provider/request/messages";
import { adoptionGaps } from "../../provider/request/plan/immutables";
import { submittedMetadataKeys } from "../../provider/request/plan/metadata";
import { holderTokens } from "../../provider/request/survey/ownership";
import { isDead } from "../../provider/request/survey/readiness";
import type { LiveRequest as Live } from "../../provider/request/report/inspect";
import { asConfigSecrets, type ConfigSecret } from "./metadata";
import { immutablesOf, inPlaceOf, nodeArgument, pruned } from "./node";

export interface Adoption {
    id: string;
    args: Props;
    /** What the user should know before pasting. They may hold any text. */
    notes: string[];
    /** The values of `args` that come from the stack's configuration. */
    secrets?: ConfigSecret[];
}

const allEqual = (values: unknown[]): boolean => uniqWith(values, isDeepStrictEqual).length <= 1;

/** Get rewrites a multislice into a spec for each slice, named by a prefix and the slice's number. */
function specsAsSent({ name, request, nodes }: Live): NodeSpec[] {
    const specs = specsOf(request);
    const nodeIdPrefix = specs[0]?.nodeId?.replace(/-\d+$/, "");
    const whole = { multiNodeParams: { nodeCount: specs.length, nodeIdPrefix }, node: specs[0]?.node };
    const isMultislice =
        specs.length > 1 &&
        isDeepStrictEqual(new Set(nodeIdsOf(whole, idOf(name))), new Set(specs.map(({ nodeId }) => nodeId))) &&
        allEqual(specs.map(({ node }) => immutablesOf(node))) &&
        (nodes.length > 0
            ? nodes.some((node: Node & { multisliceNode?: boolean }) => node.multisliceNode)
            : allEqual(specs.map(({ node = {} }) => inPlaceOf(node))));
    return isMultislice ? [whole] : specs;
}

/** The request's copy of a node does not follow updates, so it counts only while there is no node. */
function slicesOf({ name, nodes }: Live, spec: NodeSpec): NodeFields[] {
    const ids = nodeIdsOf(spec, idOf(name));
    const live = nodes.filter((node) => ids.includes(idOf(node.name)));
    return live.length > 0 ? live : [spec.node ?? {}];
}

function specArgument(live: Live, spec: NodeSpec): Props & { node: Props } {
    const node = nodeArgument(spec.node, slicesOf(live, spec));
    const params =
        spec.multiNodeParams && pruned(pick(spec.multiNodeParams, "nodeCount", "nodeIdPrefix", "workloadType"));
    return {
        ...(params ? { multiNodeParams: params } : { nodeId: spec.nodeId || undefined }),
        node,
    };
}

function termsOf({ request }: Live): Props {
    const { spot, bestEffort, guaranteed } = request;
    const guarantee = pruned(pick(guaranteed, "minDuration", "reserved"));
    const terms = ["reservationName", "provisioningModel", "runDuration.maxRunDuration", "runDuration.terminationTime"];
    return {
        spot: spot && true,
        bestEffort: bestEffort && true,
        guaranteed: guaranteed && (Object.keys(guarantee).length > 0 ? guarantee : true),
        ...pruned(pick(request, ...terms, "queueingPolicy")),
    };
}

/** Swaps the metadata that the user submitted for configuration, and drops the rest. Gives what now stands for the values. */
function hideMetadata(live: Live, spec: NodeSpec, specIndex: number, node: Props): ConfigSecret[] {
    const submitted = pick(node.metadata as Record<string, string>, submittedMetadataKeys(live));
    const nodeId = live.nodes.map(({ name }) => idOf(name)).find((id) => nodeIdsOf(spec, idOf(live.name)).includes(id));
    const secrets = asConfigSecrets(live.name, submitted, { nodeId, specIndex });
    if (isEmpty(secrets)) delete node.metadata;
    else node.metadata = secrets;
    return Object.values(secrets);
}

/** What the provider will say of the arguments, for a request that they cannot express. */
function mismatches(args: Props, { request }: Live): string[] {
    const faults = [...faultsOf(argsSchema, args), ...conflicts(args, {})];
    if (faults.length > 0) return faults.map((fault) => `Correct this before \`pulumi up\`: ${formatFault(fault)}`);
    const paths = adoptionGaps(parseArgs(args), request);
    return paths.length > 0 ? [`The request also sets ${paths.join(", ")}, which these arguments cannot match.`] : [];
}

/** Google sets these, or adds them to every echo. */
const NOT_ASKED_FOR = ["name", "createTime", "state", "queuedResource", "bootDisk", "useTpuVm"];

/** What the request sets that is newer than the schema. */
function unknownFields({ request }: Live): string[] {
    const nodeKeys = Object.keys(NODE_RULES).map((path) => path.replace(/\..*/, ""));
    const ofNodes = specsOf(request).flatMap(({ node = {} }) =>
        Object.keys(omit(pruned(node), ...nodeKeys, ...NOT_ASKED_FOR)),
    );
    return [
        ...Object.keys(omit(pruned(request), ...ARGUMENT_KEYS, ...NOT_ASKED_FOR)),
        ...new Set(ofNodes.map((key) => `node.${key}`)),
    ];
}

export function adoptionOf(live: Live, withMetadata: boolean): Adoption {
    const { name } = live;
    const id = idOf(name);
    const sent = specsAsSent(live);
    const specs = sent.map((spec) => specArgument(live, spec));
    const [token] = holderTokens(live);
    // Google echoes every end of the window as a time, after which each replacement would fail.
    const { queueingPolicy, runDuration } = live.request;
    const windowEnd = queueingPolicy?.validUntilTime ?? queueingPolicy?.validInterval?.endTime;
    const args: Props & { tpu?: { nodeSpec: Props[] } } = plain({
        project: projectOf(name),
        zone: zoneOf(name),
        queuedResourceId: id,
        adopt: true,
        adoptFrom: token,
        ...omit(termsOf(live), windowEnd ? ["queueingPolicy"] : []),
        ...(specs.length > 1 ? { tpu: { nodeSpec: specs } } : specs[0]),
    });

    const groups = sent.map((spec) => slicesOf(live, spec));
    const corrections = mismatches(args, live);
    const nodes = (args.tpu?.nodeSpec ?? [args]).map((spec) => (spec as { node: Props }).node);
    const present = nodes.flatMap(({ metadata = {} }) => Object.keys(metadata as Props));
    const secrets = withMetadata
        ? []
        : sent.flatMap((spec, index) => hideMetadata(live, spec, index, nodes[index] ?? {}));
    const added = withMetadata ? [] : difference([...new Set(present)], submittedMetadataKeys(live));
    const notes = [
        isDead(live) && `The request is ${condition(live)}, so there is no running TPU to adopt.`,
        token &&
            "Another stack manages the request. With adoptFrom, this program's first `pulumi up` takes the TPU from that stack.",
        added.length > 0 &&
            `Metadata that was not in the request is left out: ${added.map((key) => JSON.stringify(key)).join(", ")}. A replacement would lack it.`,
        !groups.every((slices) => allEqual(slices.map(inPlaceOf))) &&
            "The slices differ in fields that change in place. Only the values that all slices share are declared; the others stay on the nodes.",
        groups.flat().some(({ metadata }) => metadata?.["ssh-keys"] !== undefined) &&
            'The metadata key "ssh-keys" is left out, as `gcloud ssh` maintains it. A replacement would lack the keys in it.',
        windowEnd &&
            `The request's queueingPolicy is left out: a replacement would fail after ${windowEnd}. To limit each wait, add validUntilDuration.`,
        runDuration?.terminationTime &&
            `The TPU ends at ${runDuration.terminationTime}. To ask for another TPU after that, move or remove runDuration.terminationTime.`,
        unknownFields(live).length > 0 &&
            `This release has no argument for ${unknownFields(live).join(", ")}. A replacement would lack those fields.`,
        ...corrections,
    ];
    return { id, args, notes: notes.filter((note): note is string => !!note), secrets };
}
