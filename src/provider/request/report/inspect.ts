/** The provider as the command line and `getQueuedResource` see it, from outside a Pulumi step. It changes nothing. */
import attempt from "lodash/attempt";
import memoize from "lodash/memoize";
import omit from "lodash/omit";
import { TpuApi } from "../../../client/api";
import type { Config } from "../../../client/config";
import { transportTo } from "../../../client/transport";
import type { Identity } from "../../../client/credentials";
import { endpointFor } from "../../../client/endpoint";
import type { Failure } from "../../../client/failure";
import { idOf, locationName, requestName } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { Node } from "../../../client/types";
import type { Props } from "../../../schema/props";
import type { RequestStatus } from "../../../schema/outputs";
import { argumentsOf, faultsOf, formatFault } from "../../../schema/schema";
import { object } from "../../../schema/shapes";
import * as values from "../../../schema/values";
import { scrubber } from "../../../schema/secrets";
import { changeOrResume } from "../diff";
import { CLOSED_WINDOW, couldNot, died, situation, subject } from "../messages";
import { refuseIfInDoubt, type Change } from "../next/change";
import { hasWindowClosed, nextFallbackMs } from "../plan/queueTimes";
import { waiting } from "../state/begin";
import { checkStamp, openState } from "../state/state";
import { hasNewAddresses, statusOf } from "../state/status";
import { heldFindings, leaderOf, ownPart, type Survey } from "../survey/finding";
import { observe } from "../survey/observe";
import { hasAllNodes, isDead, isIn, type Observation } from "../survey/readiness";
import { survey } from "../survey/survey";
import { loneSurveyor, type Google } from "./describe";

export type { Google };

/** A request that no stack need manage. */
export interface LiveRequest extends Required<Observation> {
    status: RequestStatus;
}

/** A stack's TPU as it is now. */
export interface TpuReport {
    /** A sentence. */
    text: string;
    /** `"finished"`: it has ended, and is not to be asked for again. `"taken"`: it is not, or may not be, this stack's. */
    phase: "queued" | "ready" | "unhealthy" | "lost" | "finished" | "taken";
    /** It has had all of its addresses. */
    ran: boolean;
    /** Tells a request from its replacement, which may have the same name. */
    createTime: string;
    /**
     * What Pulumi has to do now. A request that only waits needs nothing.
     * - `"replace"`: the request is lost.
     * - `"requeue"`: a candidate of a race has died, or a fallback is due.
     * - `"resume"`: the wait is over, and an `up` can finish.
     * - `"refresh"`: there are addresses that no `up` would record, as with `waitFor: "accepted"`.
     */
    need?: "replace" | "requeue" | "resume" | "refresh";
    /** Why the request, or a candidate of its race, has died. */
    failure?: Failure;
    /** Why a new request could only fail. */
    hopeless?: string;
    /** A sentence for each node that has maintenance ahead. */
    maintenance: string[];
}

/** A list does not show all that a node has, such as its maintenance, so each request is read by itself this often. */
const REREAD_MS = 300_000;
const LOOK_LIMIT_MS = 30_000;

function phaseFor(seen: Observation, ran: boolean, action: Change["action"]): TpuReport["phase"] {
    if (isDead(seen)) return action === "replace" || (!ran && isIn(seen, "failed")) ? "lost" : "finished";
    if (isIn(seen, "ready", "incomplete")) return "ready";
    return ran || isIn(seen, "unusable") ? "unhealthy" : "queued";
}

function maintenanceIn(nodes: (Node & { upcomingMaintenance?: { windowStartTime?: string } })[]): string[] {
    return nodes.flatMap(({ name, upcomingMaintenance: next = {} }) => {
        const when = next.windowStartTime ? `from ${next.windowStartTime}` : "ahead";
        return Object.keys(next).length > 0 ? `Node ${idOf(name)} has maintenance ${when}.` : [];
    });
}

const whereSchema = object({ project: values.project, zone: values.zone, queuedResourceId: values.resourceId });

export class Inspector {
    private readonly last = new Map<string, { key: string; untilMs: number; found: Survey }>();
    readonly apiFor: (identity: Identity) => TpuApi;

    constructor(private readonly config: Config) {
        this.apiFor = memoize(
            (identity: Identity) => new TpuApi(transportTo(endpointFor(identity, config)), config),
            JSON.stringify,
        );
    }

    /** Fails if there is no such request. */
    async lookUp(where: Props, identity: Identity, whole = false): Promise<LiveRequest> {
        const faults = faultsOf(whereSchema, argumentsOf(where));
        if (faults.length > 0) throw new Error(faults.map(formatFault).join("\n"));
        const { project, zone, queuedResourceId } = whereSchema.parse(where);
        const name = requestName(locationName(project, zone), queuedResourceId);
        const seen = await observe({ api: this.apiFor(identity) }, name, { whole }).catch((error: unknown) =>
            Promise.reject(couldNot("read", name, error, String)),
        );
        const { request } = seen;
        if (!request)
            throw new Error(
                `${subject(name)} does not exist in project ${project}. Check the id, the zone and the project.`,
            );
        const status = statusOf(seen, scrubber({ specs: specsOf(request) }));
        return { ...seen, request, status };
    }

    /** From a resource's stored outputs. Calls that are made together share their zone's lists, unless `fresh`. */
    async inspect(outputs: Props, fresh = false): Promise<TpuReport> {
        checkStamp(outputs, this.config);
        const state = openState(outputs);
        const { inputs, history, status } = state;
        const { ran } = history;
        const scrub = (text: string): string => scrubber(outputs)(text);
        const limits = { attempts: 2, deadlineMs: Date.now() + LOOK_LIMIT_MS };
        const reader = {
            ...loneSurveyor(this.apiFor(inputs.program.identity ?? {}).limited(limits), this.config),
            scrub,
        };
        const [key, last] = [JSON.stringify([state.records, ran]), this.last.get(inputs.claim.id)];
        const recent = !fresh && last?.key === key && Date.now() < last.untilMs ? last : undefined;
        const names = state.records.map(({ name }) => name);
        const found = await survey(reader, waiting(state, Date.now()), { names, last: recent?.found });
        const unread = found.findings.find(({ failure }) => failure);
        if (unread) throw couldNot("read", status.name, unread.failure, scrub);
        // A poll does not read a node whole, so a change is read again.
        if (recent && found.findings.some(({ live, mayBeStale }) => live.request && !mayBeStale))
            return this.inspect(outputs, true);
        const untilMs = recent?.untilMs ?? Date.now() + REREAD_MS * this.config.pollScale;
        this.last.set(inputs.claim.id, { key, untilMs, found });

        const all = heldFindings(state, found).map(ownPart);
        const seen = leaderOf(state, found);
        const now = statusOf(seen, scrub, status.createTime);
        const facts = { ran, createTime: now.createTime, maintenance: maintenanceIn(seen.nodes) };
        const refusal = attempt(refuseIfInDoubt, state, found, inputs);
        if (refusal instanceof Error) return { ...facts, phase: "taken", text: refusal.message };

        const { action, note } = changeOrResume(reader, state, inputs, found);
        const phase = phaseFor(seen, ran, action);
        // The state of a failed step may lack arguments, and the diff then asks for an update.
        const isUnfinished = action === "resume" || (action === "update" && !ran);
        const isWaitOver = ran ? hasAllNodes(seen) : phase === "ready";
        const dead = all.find((candidate) => isIn(candidate, "failed", "ended"));
        const needs: [TpuReport["need"], boolean][] = [
            ["replace", phase === "lost" && action === "replace"],
            ["resume", isUnfinished && (isWaitOver || phase === "finished")],
            ["requeue", !ran && phase !== "finished" && !!dead],
            ["requeue", (nextFallbackMs(state) ?? Infinity) <= Date.now() && !isDead(seen)],
            ["refresh", phase === "ready" && hasNewAddresses(status, seen)],
        ];
        const failure = dead && !ran ? died(dead, scrub, Date.now()) : undefined;
        return {
            ...facts,
            phase,
            text:
                (phase === "finished" && note) ||
                (isIn(seen, "failed") ? died(seen, scrub, Date.now()).message : situation(seen)),
            need: needs.find(([, holds]) => holds)?.[0],
            failure,
            hopeless: hasWindowClosed(inputs.args, Date.now()) ? CLOSED_WINDOW : undefined,
        };
    }
}

/** The stored outputs of a TPU that a replace has deleted, such that `onEnded` does not take it for a finished job. */
export const asNeverRun = (outputs: Props): Props => omit(outputs, "__notes.ran");
