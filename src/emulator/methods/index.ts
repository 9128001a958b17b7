import { sightOf, viewOperation } from "../state/views";
import { getAcceleratorType, getRuntimeVersion, listAcceleratorTypes, listRuntimeVersions } from "./catalog";
import { Context, found } from "./context";
import { createQueuedResource } from "./create";
import { getGuestAttributes } from "./guest-attributes";
import { deleteNode, getNode, listNodes, updateNode } from "./nodes";
import { idempotent } from "./operate";
import { deleteQueuedResource, getQueuedResource, listQueuedResources, resetQueuedResource } from "./queued-resources";

export interface Method {
    name: string;
    /** The HTTP verb, and the path below the location. */
    route: string;
    /** The collection that the name addressed belongs to; none if the method addresses a location. */
    collection?: string;
    query: string[];
    returnsOperation: boolean;
    run: (context: Context) => object;
}

const method = (name: string, route: string, run: Method["run"], ...query: string[]): [string, Method] => [
    name,
    { name, route, run, query, collection: / (\w+)\/\*/.exec(route)?.[1], returnsOperation: !/^(Get|List)/.test(name) },
];

const getOperation = ({ world, name }: Context): object =>
    viewOperation(sightOf(world), found(name, world.operations.get(name)));

const PAGING = ["pageSize", "pageToken"];

export const METHODS = new Map([
    method(
        "CreateQueuedResource",
        "POST queuedResources",
        idempotent(createQueuedResource),
        "queuedResourceId",
        "requestId",
    ),
    method("GetQueuedResource", "GET queuedResources/*", getQueuedResource),
    method("ListQueuedResources", "GET queuedResources", listQueuedResources, ...PAGING),
    method("DeleteQueuedResource", "DELETE queuedResources/*", idempotent(deleteQueuedResource), "force", "requestId"),
    method("ResetQueuedResource", "POST queuedResources/*:reset", resetQueuedResource),
    method("GetNode", "GET nodes/*", getNode),
    method("ListNodes", "GET nodes", listNodes, ...PAGING),
    method("UpdateNode", "PATCH nodes/*", updateNode, "updateMask"),
    method("DeleteNode", "DELETE nodes/*", idempotent(deleteNode), "requestId"),
    method("GetGuestAttributes", "POST nodes/*:getGuestAttributes", getGuestAttributes),
    method("GetAcceleratorType", "GET acceleratorTypes/*", getAcceleratorType),
    method("ListAcceleratorTypes", "GET acceleratorTypes", listAcceleratorTypes, ...PAGING, "filter", "orderBy"),
    method("GetRuntimeVersion", "GET runtimeVersions/*", getRuntimeVersion),
    method("ListRuntimeVersions", "GET runtimeVersions", listRuntimeVersions, ...PAGING, "filter", "orderBy"),
    method("GetOperation", "GET operations/*", getOperation),
]);
