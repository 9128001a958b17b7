/** The life of one node, and what the service fills in when it makes one. */
import { stored } from "../api/json";
import { NODE } from "../api/messages";
import { regionOf } from "../api/names";
import { preciseTimestamp, timestamp } from "../api/time";
import { Behaviour } from "../options";
import { NetworkConfig, Node, NodeTemplate } from "../resources";
import { cidrBlockAt, endpointsOf, interfacesOf } from "./addresses";
import { Request, Slice } from "./records";
import { World } from "./world";

const scope = (name: string): string => `https://www.googleapis.com/auth/${name}`;

const DEFAULT_SCOPES = [
    "devstorage.read_write",
    "logging.write",
    "service.management",
    "servicecontrol",
    "cloud-platform",
    "pubsub",
].map(scope);

/** The service's references back to a request hold the project's number. */
export const numberedParent = (request: Request): string =>
    `projects/${request.projectNumber}/locations/${request.zone}`;

export const numberedName = (request: Request): string => `${numberedParent(request)}/queuedResources/${request.id}`;

function withFullPaths({ project, zone }: Request, config: NetworkConfig = {}): NetworkConfig {
    const full = (collection: string, name = "default"): string =>
        name.includes("/") ? name.replace(/^.*?(?=projects\/)/, "") : `projects/${project}/${collection}/${name}`;
    return {
        ...config,
        network: full("global/networks", config.network),
        subnetwork: full(`regions/${regionOf(zone)}/subnetworks`, config.subnetwork),
    };
}

export function withDefaults(
    { addsKeyVersion }: Behaviour,
    request: Request,
    slice: Slice,
    template: NodeTemplate,
): NodeTemplate {
    const { networkConfig, networkConfigs, serviceAccount, bootDiskConfig } = template;
    const key = bootDiskConfig?.customerEncryptionKey?.kmsKeyName;
    const kmsKeyName = key?.includes("/cryptoKeyVersions/") ? key : `${key}/cryptoKeyVersions/1`;
    return stored(NODE, {
        ...template,
        acceleratorType: slice.accelerator.type,
        acceleratorConfig: slice.accelerator.config,
        networkConfig: networkConfigs ? undefined : withFullPaths(request, networkConfig),
        networkConfigs: networkConfigs?.map((config) => withFullPaths(request, config)),
        serviceAccount: {
            email: serviceAccount?.email ?? `${request.projectNumber}-compute@developer.gserviceaccount.com`,
            scope: [...new Set([...(serviceAccount?.scope ?? DEFAULT_SCOPES), scope("pubsub")])],
        },
        dataDisks: template.dataDisks?.map((disk) => ({ mode: "READ_WRITE", ...disk })),
        bootDiskConfig:
            key && addsKeyVersion ? { ...bootDiskConfig, customerEncryptionKey: { kmsKeyName } } : bootDiskConfig,
        schedulingConfig: { spot: !!request.echo.spot, ...template.schedulingConfig },
        shieldedInstanceConfig: template.shieldedInstanceConfig ?? {},
    });
}

export function createNode(world: World, request: Request, slice: Slice): Node {
    slice.boot = undefined;
    slice.node = {
        name: slice.name,
        ...withDefaults(world.settings.behaviour, request, slice, { ...slice.template, ...slice.updates }),
        // Too large for a JavaScript number, as real ids are. The time keeps it apart from the ids of an earlier emulator.
        id: String(4_611_686_018_427_387_904n + BigInt(Math.floor(world.nowMs)) * 1000n + BigInt(++world.nodesMade)),
        createTime: preciseTimestamp(world.nowMs),
        state: "CREATING",
        apiVersion: request.version === "v2" ? "V2" : "V2_ALPHA1",
        queuedResource: numberedName(request),
        ...(slice.multiNodeParams && { multisliceNode: true }),
    };
    return slice.node;
}

export function bootNode(world: World, request: Request, slice: Slice): void {
    const node = slice.node ?? createNode(world, request, slice);
    const firstAddress = world.addressesUsed;
    world.addressesUsed += slice.accelerator.workers * interfacesOf(node).length;
    const { localWorkers, loopbackWorkers, hostKey } = world.settings;
    const network = localWorkers ? "local" : loopbackWorkers ? "loopback" : undefined;
    slice.boot = { timeMs: world.nowMs, firstAddress, network, hostKey, guestAttributes: new Map() };
    slice.node = {
        ...node,
        state: "READY",
        health: node.health ?? "HEALTHY",
        cidrBlock: node.cidrBlock ?? cidrBlockAt(firstAddress, network),
    };
    if (Number.isFinite(request.runEndMs)) {
        slice.node.schedulingConfig = { ...node.schedulingConfig, terminationTimestamp: timestamp(request.runEndMs) };
    }
    assignEndpoints(slice);
}

function assignEndpoints(slice: Slice): void {
    const { node, boot } = slice;
    if (node && boot) slice.node = { ...node, networkEndpoints: endpointsOf(node, slice.accelerator.workers, boot) };
}

/** `change` gives the fields to replace; one that is `undefined` is cleared. */
export function updateNode(
    world: World,
    request: Request,
    slice: Slice,
    change: (node: NodeTemplate) => NodeTemplate,
): void {
    if (!slice.node) return;
    world.touch(request);
    slice.updates = { ...slice.updates, ...change({ ...slice.template, ...slice.updates }) };
    const changes = change(slice.node);
    const filled = withDefaults(world.settings.behaviour, request, slice, { ...slice.node, ...changes });
    slice.node = { ...slice.node, ...Object.fromEntries(Object.keys(changes).map((key) => [key, filled[key]])) };
    assignEndpoints(slice);
}

export function setNodeState(slice: Slice, state: string): void {
    if (slice.node) slice.node = { ...slice.node, state };
}

export function removeNode(slice: Slice): void {
    slice.node = slice.boot = undefined;
}
