/** Requests and nodes as Get returns them. */
import { stored } from "../api/json";
import { NODE } from "../api/messages";
import { Node, NodeTemplate, QueuedResource } from "../resources";
import { numberedName, numberedParent } from "./nodes";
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

function viewState({ shownState: state, initiator, error }: Request): QueuedResource["state"] {
    const data = STATE_DATA.get(state);
    return {
        state,
        ...(data && { [data]: {} }),
        ...(state === "FAILED" && error && { failedData: { error } }),
        ...(initiator && { stateInitiator: initiator }),
    };
}

function echoNode(world: World, request: Request, { template, updates }: Slice): NodeTemplate {
    const { echoLabels, updateShowsInRequest } = world.settings.behaviour;
    const { labels, ...node } = updateShowsInRequest ? stored(NODE, { ...template, ...updates }) : template;
    return {
        schedulingConfig: {},
        serviceAccount: {},
        shieldedInstanceConfig: {},
        ...node,
        ...(echoLabels && labels && { labels }),
        queuedResource: numberedName(request),
        bootDisk: {},
        useTpuVm: true,
    };
}

export function viewRequest(world: World, request: Request): QueuedResource {
    const parent = numberedParent(request);
    const nodeSpec = request.slices.map((slice) => ({
        parent,
        nodeId: slice.nodeId,
        node: echoNode(world, request, slice),
    }));
    const { name, createTime, echo } = request;
    return { name, ...echo, tpu: { nodeSpec }, state: viewState(request), createTime };
}

export function viewNode(world: World, { node, boot }: Slice): Node | undefined {
    if (!node || !boot || world.nowMs >= boot.timeMs + world.settings.behaviour.endpointsLagMs) return node;
    const { networkEndpoints: all = [], ...rest } = node;
    return all.length > 1 ? { ...rest, networkEndpoints: all.slice(0, Math.floor(all.length / 2)) } : rest;
}

export const viewNodes = (world: World, requests: Iterable<Request>): Node[] =>
    [...requests].flatMap(({ slices }) => slices.flatMap((slice) => viewNode(world, slice) ?? []));
