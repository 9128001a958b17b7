/** Requests, nodes and operations as Get returns them. */
import { stored } from "../api/json";
import { NODE } from "../api/messages";
import { Behaviour } from "../options";
import { Node, NodeSpec, NodeTemplate, Operation, QueuedResource, Status } from "../resources";
import { cidrBlockAt } from "./addresses";
import { numberedName, numberedParent, withDefaults } from "./nodes";
import { Request, Slice } from "./records";
import { World } from "./world";

const STATE_DATA = new Map([
    ["CREATING", "creatingData"],
    ["ACCEPTED", "acceptedData"],
    ["PROVISIONING", "provisioningData"],
    ["ACTIVE", "activeData"],
    ["SUSPENDING", "suspendingData"],
    ["SUSPENDED", "suspendedData"],
    ["DELETING", "deletingData"],
]);

/** What decides how much a reply shows. */
export interface Sight extends Behaviour {
    timeMs: number;
}

export const sightOf = (world: World, lagMs = 0): Sight => ({
    ...world.settings.behaviour,
    timeMs: world.nowMs - lagMs,
});

/** The switches with which nothing is hidden or added. */
export const WHOLE: Partial<Behaviour> = {
    echoLabels: true,
    echoMetadata: true,
    echoCreateTime: "always",
    echoNodeId: true,
    echoAddsDefaults: false,
    nodeShowsLabels: true,
    nodeShowsMetadata: true,
    nodeShowsHealth: true,
    showInitiator: true,
    showFailedData: true,
    showErrorDetails: true,
    showCreatingNodes: true,
    showDeleting: true,
    endpointsLagMs: 0,
};

/** A copy without the fields that `shown` sets to false. The type still names them, as a client's protos do. */
function showing<T extends object>(resource: T, shown: { [Field in keyof T]?: boolean }): T {
    const result = { ...resource };
    for (const field in shown) if (!shown[field]) delete result[field];
    return result;
}

export const viewError = (sight: Sight, error: Status): Status => showing(error, { details: sight.showErrorDetails });

export function viewOperation(sight: Sight, operation: Operation): Operation {
    const { error } = operation;
    return error
        ? { ...operation, error: viewError(sight, error) }
        : showing(operation, { response: sight.showOperationResponse });
}

function viewState(sight: Sight, request: Request): QueuedResource["state"] {
    const { initiator, error } = request;
    const state = sight.showDeleting ? request.state : request.shownState;
    const data = STATE_DATA.get(state);
    return {
        state,
        ...(data && { [data]: {} }),
        ...(state === "FAILED" && error && sight.showFailedData && { failedData: { error: viewError(sight, error) } }),
        ...(initiator && sight.showInitiator && { stateInitiator: initiator }),
    };
}

function echoNode(sight: Sight, request: Request, slice: Slice): NodeTemplate {
    const { template, updates } = slice;
    const held = sight.updateShowsInRequest ? stored(NODE, { ...template, ...updates }) : template;
    const node = sight.echoAddsDefaults
        ? {
              cidrBlock: slice.node?.cidrBlock ?? cidrBlockAt(0, undefined),
              ...withDefaults(sight, request, slice, held),
          }
        : held;
    return {
        schedulingConfig: {},
        serviceAccount: {},
        shieldedInstanceConfig: {},
        ...showing(node, { labels: sight.echoLabels, metadata: sight.echoMetadata }),
        queuedResource: numberedName(request),
        bootDisk: {},
        useTpuVm: true,
    };
}

/** How a slice's node spec names its node; nothing if an earlier slice's node spec stands for this slice too. */
function namingOf(sight: Sight, { id, slices }: Request, index: number): NodeSpec | undefined {
    const { nodeId, multiNodeParams } = slices[index] as Slice;
    if (sight.echoNodeId) return { nodeId };
    if (!multiNodeParams) return nodeId === id ? {} : { nodeId };
    return slices[index - 1]?.multiNodeParams === multiNodeParams ? undefined : { multiNodeParams };
}

export function viewRequest(sight: Sight, request: Request): QueuedResource {
    const parent = numberedParent(request);
    const nodeSpec = request.slices.flatMap((slice, index) => {
        const naming = namingOf(sight, request, index);
        return naming ? { parent, ...naming, node: echoNode(sight, request, slice) } : [];
    }) as QueuedResource["tpu"]["nodeSpec"];
    const { name, createTime, echo, granted } = request;
    return showing<QueuedResource>(
        { name, ...echo, tpu: { nodeSpec }, state: viewState(sight, request), createTime },
        { createTime: { always: true, granted, never: false }[sight.echoCreateTime] },
    );
}

export function viewNode(sight: Sight, { node, boot, accelerator }: Slice): Node | undefined {
    if (!node || (node.state === "CREATING" && !sight.showCreatingNodes)) return undefined;
    const shown = showing(node, {
        labels: sight.nodeShowsLabels,
        metadata: sight.nodeShowsMetadata,
        health: sight.nodeShowsHealth,
    });
    if (!boot || !sight.endpointsLagMs || sight.timeMs >= boot.timeMs + sight.endpointsLagMs) return shown;
    const { networkEndpoints: all = [], ...rest } = shown;
    const count = Math.floor(accelerator.workers / 2) * (all.length / accelerator.workers);
    return count > 0 ? { ...rest, networkEndpoints: all.slice(0, count) } : rest;
}

export const viewNodes = (sight: Sight, requests: Iterable<Request>): Node[] =>
    [...requests].flatMap(({ slices }) => slices.flatMap((slice) => viewNode(sight, slice) ?? []));
