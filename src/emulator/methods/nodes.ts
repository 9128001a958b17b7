import { stored } from "../api/json";
import { NODE } from "../api/messages";
import { parse } from "../api/parse";
import { demand, Refusal } from "../api/refusal";
import { errors } from "../errors";
import { Node, NodeTemplate, Operation } from "../resources";
import { suspend } from "../state/lifecycle";
import * as nodes from "../state/nodes";
import { EMPTY, respondWith } from "../state/operations";
import { Request, Slice } from "../state/records";
import { sightOf, viewNode, viewNodes } from "../state/views";
import { Context, found } from "./context";
import { operate } from "./operate";
import { listable, listSight, page } from "./paging";
import { checkMutableFields } from "./validate";

type Change = (wanted: NodeTemplate, current: NodeTemplate) => NodeTemplate;

/** The paths that a mask may hold. A map or list is replaced whole. */
const CHANGES = new Map<string, Change>([
    ["description", ({ description }) => ({ description })],
    ["tags", ({ tags }) => ({ tags })],
    ["labels", ({ labels }) => ({ labels })],
    ["metadata", ({ metadata }) => ({ metadata })],
    ["data_disks", ({ dataDisks }) => ({ dataDisks })],
    [
        "network_config.enable_external_ips",
        (wanted, { networkConfig, networkConfigs }) => {
            demand(!networkConfigs, "network_config cannot be updated on a node that has network_configs");
            return { networkConfig: { ...networkConfig, enableExternalIps: wanted.networkConfig?.enableExternalIps } };
        },
    ],
]);

export function placeOf({ world, name }: Context): { request: Request; slice: Slice; node: Node } {
    const place = found(name, world.places.get(name));
    return { ...place, node: found(name, viewNode(sightOf(world), place.slice)) };
}

export const getNode = (context: Context): Node => placeOf(context).node;

export const listNodes = (context: Context): object =>
    page(context, "nodes", viewNodes(listSight(context), listable(context)));

function changeOf({ call }: Context): (current: NodeTemplate) => NodeTemplate {
    const wanted = stored(NODE, parse(NODE, call.body ?? {}, call.version, "node"));
    demand(call.updateMask?.length, "update_mask is required");
    const changes = call.updateMask.map((path) => {
        const change = CHANGES.get(path);
        demand(change, `update_mask path "${path}" is not one of [${[...CHANGES.keys()].join(" ")}]`);
        return change;
    });
    return (current) => changes.reduce((all, change) => ({ ...all, ...change(wanted, current) }), {});
}

export function updateNode(context: Context): Operation {
    const { world, name, zone } = context;
    const change = changeOf(context);
    const { request, slice, node } = placeOf(context);
    checkMutableFields(change(node), zone, slice.accelerator);
    if (node.state !== "READY") throw new Refusal(errors.updateRefused(node.state));

    return operate(context, "update", (finish) =>
        world.agenda.after(
            () => world.settings.timings.updatingMs,
            () => {
                if (slice.node?.id !== node.id) return finish({ error: errors.notFound(name) });
                if (slice.node.state !== "READY") return finish({ error: errors.updateRefused(slice.node.state) });
                nodes.updateNode(world, request, slice, change);
                finish(respondWith("Node", { ...viewNode(sightOf(world), slice) }));
            },
        ),
    );
}

/** A request that loses a node this way is suspended, with all its slices. */
export function deleteNode(context: Context): Operation {
    const { world } = context;
    const { request, slice, node } = placeOf(context);
    const refusal = { code: 9, message: `DeleteNode is not supported while in state ${node.state}` };
    return operate(
        context,
        "delete",
        (finish) => {
            world.touch(request);
            nodes.setNodeState(slice, "DELETING");
            if (request.state === "ACTIVE") suspend(world, request, "USER", "SUSPENDED");
            world.agenda.after(
                () => world.settings.timings.deletingMs,
                () => {
                    world.touch(request);
                    nodes.removeNode(slice);
                    finish(EMPTY);
                },
            );
        },
        node.state === "CREATING" ? refusal : undefined,
    );
}
