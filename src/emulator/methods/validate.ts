/** The checks that the service makes on a request's content, in the RPC. */
import { isIPv4 } from "node:net";
import {
    Accelerator,
    acceleratorOfConfig,
    acceleratorOfType,
    defaultAcceleratorTypes,
    offeredIn,
} from "../api/accelerators";
import { LIMITS } from "../api/limits";
import { isProjectNumber, parseName } from "../api/names";
import { demand, Refusal } from "../api/refusal";
import { durationMs } from "../api/time";
import { errors } from "../errors";
import { NodeSpec, NodeTemplate, QueuedResourceBody } from "../resources";
import { Slice } from "../state/records";
import { Context } from "./context";

const ID = /^[A-Za-z0-9_.~+%-]+$/;
const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const DISK = /(?:^|\/)projects\/[^/]+\/zones\/([^/]+)\/disks\/[^/]+$/;
const RESERVATION = /^(projects|folders|organizations)\/[^/]+\/((locations|zones)\/[^/]+\/)?reservations\/[^/]+$/;

export function checkId({ world }: Context, field: string, id: string): void {
    const { maxIdLength } = world.settings.behaviour;
    demand(ID.test(id), `${field} "${id}" must match ${ID.source}`);
    demand(id.length <= maxIdLength, `${field} "${id}" is longer than ${maxIdLength} characters`);
}

function checkMetadata(metadata: Record<string, string>): void {
    const { metadataValueBytes, metadataBytes } = LIMITS;
    let totalBytes = 0;
    for (const [key, value] of Object.entries(metadata)) {
        const bytes = Buffer.byteLength(value);
        demand(bytes <= metadataValueBytes, `metadata value "${key}" is larger than ${metadataValueBytes} bytes`);
        totalBytes += Buffer.byteLength(key) + bytes;
    }
    demand(totalBytes <= metadataBytes, `metadata is larger than ${metadataBytes} bytes`);
}

/** Checks the fields that UpdateNode can change too. */
export function checkMutableFields(node: NodeTemplate, zone: string, { workers }: Accelerator): void {
    const { description = "", labels = {}, tags = [], metadata = {}, dataDisks = [] } = node;
    demand(
        [...description].length <= LIMITS.descriptionLength,
        `description is longer than ${LIMITS.descriptionLength} characters`,
    );
    demand(tags.length <= LIMITS.tags, `a node has at most ${LIMITS.tags} tags`);
    demand(Object.keys(labels).length <= LIMITS.labels, `a node has at most ${LIMITS.labels} labels`);
    for (const [key, value] of Object.entries(labels)) {
        demand(LABEL_KEY.test(key), `label key "${key}" is invalid`);
        demand(LABEL_VALUE.test(value), `label "${key}" has the invalid value "${value}"`);
    }
    checkMetadata(metadata);
    for (const { sourceDisk = "", mode, workerIds } of dataDisks) {
        demand(DISK.exec(sourceDisk)?.[1] === zone, `source_disk "${sourceDisk}" is not the path of a disk in ${zone}`);
        demand(
            mode === "READ_ONLY" || (workerIds?.length ?? workers) === 1,
            `disk "${sourceDisk}" must be READ_ONLY to be attached to several workers`,
        );
    }
}

function acceleratorOf({ world, zone }: Context, { acceleratorType, acceleratorConfig }: NodeTemplate): Accelerator {
    demand(
        !acceleratorType !== !acceleratorConfig,
        "exactly one of accelerator_type and accelerator_config is required",
    );
    const accelerator = acceleratorType
        ? acceleratorOfType(acceleratorType)
        : acceleratorOfConfig(acceleratorConfig?.type, acceleratorConfig?.topology);
    demand(accelerator, `accelerator_config ${JSON.stringify(acceleratorConfig)} is invalid`);
    if (!offeredIn(zone, world.settings.acceleratorTypes, defaultAcceleratorTypes).includes(accelerator.type)) {
        throw new Refusal(errors.badType(accelerator.type, zone));
    }
    return accelerator;
}

function nodeIdsOf(context: Context, { nodeId, multiNodeParams }: NodeSpec, accelerator: Accelerator): string[] {
    if (!multiNodeParams) return [nodeId ?? context.id];
    const { nodeCount = 0, nodeIdPrefix = context.id } = multiNodeParams;
    demand(nodeCount > 1 && nodeCount <= LIMITS.slices, `node_count must be from 2 to ${LIMITS.slices}`);
    demand(accelerator.multislice, `multislice is not supported for accelerator type ${accelerator.type}`);
    return Array.from({ length: nodeCount }, (_, index) => `${nodeIdPrefix}-${index}`);
}

function slicesOfSpec(context: Context, spec: NodeSpec): Slice[] {
    const { parent, node, multiNodeParams } = spec;
    demand(parent && node, "node_spec needs both parent and node");
    const { project, zone } = parseName(parent);
    // Callers know their project's real number, which is not the one made up here.
    const sameProject = project === context.project || isProjectNumber(project);
    demand(sameProject && zone === context.zone, `node_spec.parent "${parent}" does not match "${context.parent}"`);

    demand(node.runtimeVersion, "runtime_version is required");
    demand(!(node.networkConfig && node.networkConfigs), "network_config and network_configs cannot both be set");
    const { cidrBlock } = node;
    demand(!cidrBlock || (cidrBlock.endsWith("/29") && isIPv4(cidrBlock.slice(0, -3))), "cidr_block must be a /29");
    const accelerator = acceleratorOf(context, node);
    checkMutableFields(node, zone, accelerator);

    return nodeIdsOf(context, spec, accelerator).map((nodeId) => {
        checkId(context, "node_id", nodeId);
        const name = `${context.parent}/nodes/${nodeId}`;
        return { nodeId, name, accelerator, multiNodeParams, template: node, updates: {} };
    });
}

/** Checks the node specs, and gives one slice for each node that they ask for. */
export function slicesOf(context: Context, { tpu }: QueuedResourceBody): Slice[] {
    const specs = tpu?.nodeSpec ?? [];
    demand(specs.length > 0, "tpu.node_spec is required");
    demand(specs.length === 1 || context.world.settings.behaviour.severalNodeSpecs, "only one node_spec is supported");
    const count = specs.reduce((sum, spec) => sum + (spec.multiNodeParams?.nodeCount ?? 1), 0);
    demand(count <= LIMITS.slices, `a request has at most ${LIMITS.slices} slices`);
    const slices = specs.flatMap((spec) => slicesOfSpec(context, spec));
    demand(new Set(slices.map(({ name }) => name)).size === slices.length, "node ids must be distinct");
    return slices;
}

/** Checks the tier, the reservation and the times. */
export function checkTerms(body: QueuedResourceBody): void {
    const { spot, provisioningModel, reservationName, guaranteed, queueingPolicy = {}, runDuration = {} } = body;
    if (spot && provisioningModel === "STANDARD") throw new Refusal(errors.spotWithStandard());
    demand(!reservationName || RESERVATION.test(reservationName), `reservation_name "${reservationName}" is invalid`);

    const { validUntilDuration, validAfterDuration, validInterval: { startTime, endTime } = {} } = queueingPolicy;
    for (const duration of [
        validUntilDuration,
        validAfterDuration,
        guaranteed?.minDuration,
        runDuration.maxRunDuration,
    ]) {
        demand(!duration?.startsWith("-"), `the duration ${duration} is negative`);
        demand(durationMs(duration ?? "0s") <= LIMITS.durationMs, `the duration ${duration} is too long`);
    }
    demand(
        !startTime || !endTime || Date.parse(startTime) <= Date.parse(endTime),
        "valid_interval must not start after its end",
    );
    demand(
        provisioningModel !== "FLEX_START" || durationMs(runDuration.maxRunDuration ?? "0s") <= LIMITS.flexStartMs,
        "max_run_duration of a FLEX_START request is at most 7 days",
    );
}
