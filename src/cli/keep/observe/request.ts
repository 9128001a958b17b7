/** How a TPU's request stands. It asks the provider's own survey and table, and changes nothing. */
import { Failure, isTransient } from "../../../client/failure";
import { idOf, zoneOf } from "../../../client/names";
import type { Node } from "../../../client/types";
import type { Context } from "../../../provider/context";
import {
    CLOSED_WINDOW,
    couldNot,
    died,
    situation,
    subject,
    takenOver,
    unproven,
    waitsForQuota,
} from "../../../provider/request/messages";
import { hasNews } from "../../../provider/request/next/change";
import { withoutDrift } from "../../../provider/request/plan/drift";
import { hasWindowClosed } from "../../../provider/request/plan/queueTimes";
import { withInputs } from "../../../provider/request/state/begin";
import { openInputs, openState, type State } from "../../../provider/request/state/state";
import { look, type Look } from "../../../provider/request/step/step";
import { heldFindings } from "../../../provider/request/survey/finding";
import { isDead, isIn, type Observation } from "../../../provider/request/survey/readiness";
import type { StoredTpu } from "../state/group";
import { stateVersion } from "../state/notes";
import { retryClassOf } from "../retries";
import type { World } from "../world";

/** A list does not show all that a node has, such as its maintenance, so each request is read by itself this often. */
const REREAD_MS = 600_000;
/** A zone that has dropped out of a race joins it again after this long. */
const REJOIN_MS = 600_000;
const LOOK_LIMIT_MS = 30_000;

export interface RequestStanding {
    /**
     * - `"unread"`: Google cannot be read, which says nothing of the TPU.
     * - `"taken"`: the request is not, or may not be, this stack's.
     * - `"finished"`: it has ended, and `onEnded` keeps it ended.
     * - `"lost"`: it has run, and is dead. `"refused"`: it has died before it ran, or was never made.
     */
    phase: "unread" | "taken" | "finished" | "lost" | "refused" | "waitsForQuota" | "queued" | "unhealthy" | "ready";
    /** A sentence. */
    text: string;
    /** The provider's step has something to do, or the state something to learn. */
    hasWork: boolean;
    /** Why it is unread or refused. */
    failure?: Failure;
    /** The request that counts. */
    seen: Observation;
    /** Names the quota that it waits for. */
    quota?: string;
    /** Why a new request could only fail. */
    hopeless?: string;
    /** A sentence for each node that has maintenance ahead. */
    maintenance: string[];
    isInMaintenance: boolean;
    lookAgainMs: number;
}

type MaintainedNode = Node & { upcomingMaintenance?: { windowStartTime?: string; maintenanceStatus?: string } };

function maintenanceIn(nodes: MaintainedNode[]): Pick<RequestStanding, "maintenance" | "isInMaintenance"> {
    const maintenance = nodes.flatMap(({ name, upcomingMaintenance: next = {} }) => {
        const when = next.windowStartTime ? `from ${next.windowStartTime}` : "ahead";
        return Object.keys(next).length > 0 ? `Node ${idOf(name)} has maintenance ${when}.` : [];
    });
    const isUnderWay = ({ health, upcomingMaintenance }: MaintainedNode): boolean =>
        health === "UNHEALTHY_MAINTENANCE" || upcomingMaintenance?.maintenanceStatus === "ONGOING";
    return { maintenance, isInMaintenance: nodes.some(isUnderWay) };
}

function lossText(seen: Observation, scrub: (text: string) => string): string {
    if (!seen.request || isIn(seen, "deleting")) return `${subject(seen.name)} was deleted by someone else.`;
    const isPreempted =
        seen.request.state?.stateInitiator === "SERVICE" || seen.nodes.some(({ state }) => state === "PREEMPTED");
    return isPreempted && !isIn(seen, "failed")
        ? `The TPU was preempted. ${situation(seen)}`
        : died(seen, scrub, Date.now()).message;
}

function phaseOf({
    situation: { state, survey, scrub },
    next,
    leader,
}: Look): Pick<RequestStanding, "phase" | "text" | "failure"> {
    const held = heldFindings(state, survey);
    const unread = held.find(({ failure }) => failure);
    if (unread && held.every(({ failure }) => failure)) {
        const failure = couldNot("read", unread.name, unread.failure, scrub);
        return { phase: "unread", text: failure.message, failure };
    }
    const [first] = held;
    if (state.history.ran && first?.failure)
        return { phase: "unread", text: first.failure.message, failure: first.failure };
    if (state.history.ran && first?.owner === "otherClaim") return { phase: "taken", text: takenOver(first.name) };
    if (state.history.ran && first?.owner === "unproven") return { phase: "taken", text: unproven(first.name).message };
    if (next.action === "done" && next.outcome === "finished")
        return { phase: "finished", text: `${situation(leader)} It is not asked for again, as \`onEnded\` is "keep".` };
    if (state.history.ran && isDead(leader)) return { phase: "lost", text: lossText(leader, scrub) };
    if (state.history.ran)
        return { phase: isIn(leader, "ready", "incomplete") ? "ready" : "unhealthy", text: situation(leader) };
    if (next.action === "fail") return { phase: "refused", text: next.failure.message, failure: next.failure };
    return { phase: isIn(leader, "unusable") ? "unhealthy" : "queued", text: situation(leader) };
}

/** With the arguments as they were last applied. */
function storedState({ outputs, inputs = {} }: StoredTpu): State {
    const opened = openState(outputs);
    // The state of a failed step may lack the arguments that change in place, which the resource's inputs have.
    const state = opened.history.abridged ? withInputs(opened, openInputs(inputs), Date.now()) : opened;
    // A refresh may have recorded what somebody changed by hand, such as an external address.
    return { ...state, inputs: openInputs(withoutDrift(state.inputs.props, inputs)) };
}

function withRejoiningZones(state: State, pollScale: number): State {
    if (!state.progress || state.history.ran || state.records.length === 0) return state;
    const attempts = Object.entries(state.progress.attempts).filter(([name, { failure, submission }]) => {
        const mayPass = failure && retryClassOf(new Failure(failure.kind, "")) === "passing";
        const sinceMs = submission?.sentMs ?? state.progress?.actedMs ?? 0;
        return !mayPass || state.records.some((it) => it.name === name) || Date.now() < sinceMs + REJOIN_MS * pollScale;
    });
    return { ...state, progress: { ...state.progress, attempts: Object.fromEntries(attempts) } };
}

/** It remembers what its looks have learnt since the stored state. Losing that costs a call or two. */
export class RequestWatch {
    private memory?: { version: string; stored: State; learnt: State; last?: Look; rereadMs: number };

    constructor(private readonly world: World) {}

    /** The stored state, and all that has been learnt since. */
    learntState(tpu: StoredTpu): State {
        return withRejoiningZones(this.memoryFor(tpu).learnt, this.world.pollScale);
    }

    /** For a state that is about to be stored under this version. */
    remember(version: string, learnt: State): void {
        this.memory = { version, stored: learnt, learnt, rereadMs: 0 };
    }

    /** With `isFresh`, nothing comes from a list. */
    async look(tpu: StoredTpu, isFresh = false): Promise<RequestStanding> {
        const memory = this.memoryFor(tpu);
        const { status, history, inputs } = memory.stored;
        const blank = {
            hasWork: false,
            seen: { name: status.name, nodes: [] },
            ...maintenanceIn([]),
            lookAgainMs: Infinity,
        };
        const hopeless = hasWindowClosed(inputs.args, Date.now()) ? CLOSED_WINDOW : undefined;
        if (history.quota && memory.stored.records.length === 0) {
            const quota = `${zoneOf(status.name)} ${history.quota.name}`;
            return {
                ...blank,
                phase: "waitsForQuota",
                text: waitsForQuota(status.name, history.quota),
                quota,
                hopeless,
            };
        }

        const before = isFresh || Date.now() >= memory.rereadMs ? undefined : memory.last;
        const looked = await look(this.briefContext(tpu), this.learntState(tpu), before);
        const { phase, text, failure } = phaseOf(looked);
        // A poll does not read a node whole, and a list may be old, so a change is read again.
        const isChanged = before && (phase !== phaseOf(before).phase || looked.leader.nodes !== before.leader.nodes);
        if (isChanged && phase !== "unread" && looked.leader.nodes.length > 0) return this.look(tpu, true);
        if (!before) memory.rereadMs = Date.now() + REREAD_MS * this.world.pollScale;
        Object.assign(memory, { last: looked, learnt: looked.situation.state });

        if (failure?.kind === "login") await this.world.renewLogin().catch(() => undefined);
        const isBusy = ["submit", "cancel", "patch"].includes(looked.next.action);
        const isSettled = phase === "ready" || (phase === "unread" && !isTransient(failure));
        return {
            ...{ phase, text, failure, hopeless, seen: looked.leader, ...maintenanceIn(looked.leader.nodes) },
            hasWork: isBusy || hasNews(memory.stored, looked.situation.state, looked.leader),
            lookAgainMs: isSettled ? Infinity : looked.lookAgainMs,
        };
    }

    /** Whether the TPU that has run is dead. It learns nothing, so it may be asked while a step is under way. */
    async hasDied(tpu: StoredTpu): Promise<boolean> {
        const { last, learnt } = this.memoryFor(tpu);
        return phaseOf(await look(this.briefContext(tpu), learnt, last)).phase === "lost";
    }

    /** For a TPU that is given back by a release alone. */
    async releaseStanding(tpu: StoredTpu): Promise<"needsDelete" | "waits" | "gone"> {
        const { learnt } = this.memoryFor(tpu);
        if (!learnt.history.awaitsSubmission) return "needsDelete";
        const { next, situation } = await look(this.briefContext(tpu), learnt);
        if (next.action === "fail") throw next.failure;
        if (next.action === "cancel" || heldFindings(situation.state, situation.survey).length > 0)
            return "needsDelete";
        return next.cancellations.length === 0 ? "gone" : "waits";
    }

    private briefContext({ outputs }: StoredTpu): Context {
        const context = this.world.contextFor(outputs);
        return { ...context, api: context.api.limited({ attempts: 2, deadlineMs: Date.now() + LOOK_LIMIT_MS }) };
    }

    private memoryFor(tpu: StoredTpu): NonNullable<RequestWatch["memory"]> {
        const version = stateVersion(tpu.outputs);
        if (this.memory?.version === version) return this.memory;
        const stored = storedState(tpu);
        return (this.memory = { version, stored, learnt: stored, rereadMs: 0 });
    }
}
