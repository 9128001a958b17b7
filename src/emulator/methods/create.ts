import { randomUUID } from "node:crypto";
import { stored } from "../api/json";
import { QUEUED_RESOURCE } from "../api/messages";
import { parse } from "../api/parse";
import { Refusal } from "../api/refusal";
import { durationMs, inUtc, timestamp } from "../api/time";
import { errors } from "../errors";
import { Operation, QueuedResourceBody } from "../resources";
import { admit, fail, hasEnded } from "../state/lifecycle";
import { Request, Slice } from "../state/records";
import { Context } from "./context";
import { blockingFault, operate } from "./operate";
import { checkId, checkTerms, slicesOf } from "./validate";

const chipsOf = (slices: Slice[]): number => slices.reduce((sum, { accelerator }) => sum + accelerator.chips, 0);

function checkNamesFree({ world, name }: Context, slices: Slice[]): void {
    if (world.requests.has(name)) throw new Refusal(errors.alreadyExists(name));
    for (const slice of slices) {
        const holder = world.places.get(slice.name);
        if (holder && (holder.slice.node || !hasEnded(holder.request))) {
            throw new Refusal({ ...errors.alreadyExists(slice.name), code: world.settings.behaviour.nodeClashCode });
        }
    }
}

function checkQuota({ world, project, zone }: Context, body: QueuedResourceBody, slices: Slice[]): void {
    const { requestsPerZone = Infinity, chipsPerZone = Infinity } = world.settings.quota;
    if (requestsPerZone === Infinity && chipsPerZone === Infinity) return;
    const held = [...world.requests.values()].filter((other) => other.project === project && other.zone === zone);
    if (held.length >= requestsPerZone) {
        throw new Refusal(errors.quota(zone, requestsPerZone, "QueuedResourcePerProjectPerZone"));
    }
    if (chipsOf([...slices, ...held.flatMap((other) => other.slices)]) > chipsPerZone) {
        const { type = "", coresPerChip = 1 } = slices[0]?.accelerator ?? {};
        const family = type.split("-")[0]?.toUpperCase();
        const preemptible = body.spot || body.bestEffort || /SPOT|FLEX_START/.test(body.provisioningModel ?? "");
        const quotaName = `TPU${family}${preemptible ? "Preemptible" : ""}PerProjectPerZoneForTPUAPI`;
        // Google states the limit in cores.
        throw new Refusal(errors.quota(zone, chipsPerZone * coresPerChip, quotaName));
    }
}

/** The body as Get echoes it: times in UTC, and `validUntilDuration` turned into a time. */
function echoOf({ tpu, ...terms }: QueuedResourceBody, nowMs: number): QueuedResourceBody {
    const timesInUtc = (key: string, value: unknown): unknown =>
        key.endsWith("Time") ? inUtc(value as string) : value;
    const echo = JSON.parse(JSON.stringify(terms), timesInUtc) as QueuedResourceBody;
    const duration = echo.queueingPolicy?.validUntilDuration;
    if (duration) echo.queueingPolicy = { validUntilTime: timestamp(nowMs + durationMs(duration)) };
    return echo;
}

function newRequest(context: Context, body: QueuedResourceBody, slices: Slice[]): Request {
    const { world, project, zone, id, name, call, doom } = context;
    const echo = echoOf(body, world.nowMs);
    const { validAfterDuration = "0s", validAfterTime, validUntilTime, validInterval } = echo.queueingPolicy ?? {};
    const start = validAfterTime ?? validInterval?.startTime;
    const end = validUntilTime ?? validInterval?.endTime;
    return {
        project,
        zone,
        id,
        name,
        projectNumber: world.numberOf(project),
        version: call.version,
        createTime: world.nextCreateTime(),
        createdMs: world.nowMs,
        echo,
        slices,
        validAfterMs: start ? Date.parse(start) : world.nowMs + durationMs(validAfterDuration),
        validUntilMs: end ? Date.parse(end) : Infinity,
        runEndMs: Infinity,
        state: "CREATING",
        shownState: "CREATING",
        enteredMs: world.nowMs,
        afterSuspending: "SUSPENDED",
        doom,
        stalledDeletes: 0,
        finishDeletes: [],
    };
}

export function createQueuedResource(given: Context): Operation {
    const { world, call, zone, parent } = given;
    const id = call.queuedResourceId || `qr-${randomUUID()}`;
    const context = { ...given, id, name: `${parent}/queuedResources/${id}` };

    const arrived: QueuedResourceBody = parse(QUEUED_RESOURCE, call.body ?? {}, call.version, "queued_resource");
    const body = stored(QUEUED_RESOURCE, arrived);
    checkId(context, "queued_resource_id", id);
    checkTerms(body);
    const slices = slicesOf(context, body);
    checkNamesFree(context, slices);
    checkQuota(context, body, slices);

    const submit = (extra?: Partial<Request>): Request => {
        const request = { ...newRequest(context, body, slices), ...extra };
        world.submissions.push({ name: request.name, body: arrived });
        admit(world, request);
        return request;
    };
    const unfit = body.provisioningModel === "FLEX_START" && slices.find((slice) => !slice.accelerator.flexStart);
    const error = blockingFault(context) ?? (unfit ? errors.noFlexStart(unfit.accelerator.type, zone) : undefined);
    const { createFailsLate, failedCreateLeavesRequest } = world.settings.behaviour;
    if (error && createFailsLate) {
        const [operation, finishCreate] = world.operations.start(context.name, "create", call.version, error);
        submit({ finishCreate, refusal: error });
        return operation;
    }
    if (error && failedCreateLeavesRequest) fail(world, submit(), error);
    return operate(context, "create", (finishCreate) => submit({ finishCreate }), error);
}
