/** Reads every name that the state or its claim knows, and says whose each request is. Nothing else searches. */
import isEmpty from "lodash/isEmpty";
import once from "lodash/once";
import union from "lodash/union";
import { Failure } from "../../../client/failure";
import { idOf, locationOf, requestName } from "../../../client/names";
import type { Operation } from "../../../client/types";
import type { Context } from "../../context";
import { namesUnder } from "../claim/names";
import { plansOf, type Waiting } from "../state/begin";
import type { StackFacts } from "../state/stack";
import { mayLackRequests } from "../state/state";
import { LAG, type Finding, type Survey } from "./finding";
import { observe, observeAgain, observeToAct } from "./observe";
import { laterHolders, originOf } from "./origin";
import { evidenceOf, ownerOf, tokenOf, tokensShown } from "./ownership";
import type { Observation } from "./readiness";

export type Surveyor = Pick<Context, "api" | "config" | "states" | "deleted" | "readStack">;

export interface SurveyOptions {
    /** The survey before this one. What it has settled is not read again, and the rest may come from a shared list. */
    last?: Survey;
    /** Read again, by a Get, what `last` has from a list, and nothing else. */
    confirm?: boolean;
    /** Read these names only. */
    names?: string[];
    /** The slices of a multislice may come from a recent listing. */
    cheap?: boolean;
    /** Read the fields that the client's protos lack. By default, only the first read of a request does. */
    whole?: boolean;
}

/** The names on record, and those under which a step may have submitted without a record. */
function knownNames(state: Waiting): string[] {
    const { inputs, records, history, progress } = state;
    const recorded = records.map(({ name }) => name);
    if (progress.purpose === "delete") return recorded;
    const locations = mayLackRequests(history) ? inputs.claim.locations : history.unsearched;
    const claimed = locations.flatMap((location) => namesUnder(inputs.claim, location));
    const planned = plansOf(state).flatMap(({ name }) => (locations.includes(locationOf(name)) ? name : []));
    return union(recorded, planned, claimed, Object.keys(progress.attempts));
}

/** A request that has come from another claim keeps that claim's id, so only a list and its label find it. */
async function labelledNames({ api }: Surveyor, claimId: string, location: string): Promise<string[]> {
    const briefly = api.limited({ attempts: 1 });
    const nodes = await briefly.listNodes(location).catch(() => []);
    const mayHideLabels = nodes.some(({ labels }) => isEmpty(labels));
    const listed = mayHideLabels ? await briefly.listRequests(location).catch(() => undefined) : undefined;
    const seen = [
        ...nodes.map((node) => ({ name: node.queuedResource ?? "", nodes: [node] })),
        ...(listed?.requests ?? []).map((request) => ({ name: request.name, request, nodes: [] })),
    ];
    return seen
        .filter((it) => it.name && tokensShown(it).includes(tokenOf(claimId)))
        .map(({ name }) => requestName(location, idOf(name)));
}

async function namesToRead(reader: Surveyor, state: Waiting, last?: Survey): Promise<string[]> {
    const { claim } = state.inputs;
    if (state.progress.purpose !== "sweep") return knownNames(state);
    if (last) return last.findings.map(({ name }) => name);
    const labelled = await Promise.all(claim.locations.map((location) => labelledNames(reader, claim.id, location)));
    return union(knownNames(state), labelled.flat());
}

/** Whether nothing of ours can be under a name any more, so that its last finding stands. */
function isSettled({ config }: Surveyor, { records, progress }: Waiting, last: Finding): boolean {
    const { submission, failure } = progress.attempts[last.name] ?? {};
    if (last.failure || last.owner === "ours" || last.owner === "unproven") return false;
    if (records.some(({ name }) => name === last.name)) return false;
    // Google may make a request in spite of its refusal, and show it late.
    return !submission || (!!failure && last.readMs >= submission.sentMs + LAG.ms * config.pollScale);
}

/** Asks the ownership rule. For a request that no record explains, the rest of the stack has a say. */
async function identify(
    reader: Surveyor,
    state: Waiting,
    live: Observation,
    last?: Finding,
): Promise<Pick<Finding, "owner" | "origin">> {
    if (!live.request) return {};
    const evidence = evidenceOf(state, live.name);
    const { purpose, attempts } = state.progress;
    if (purpose === "delete") {
        const stack = state.history.ran ? undefined : await reader.readStack();
        return { owner: ownerOf(live, { ...evidence, outrankedBy: laterHolders(reader, state, stack) }) };
    }
    const { submission, failure } = attempts[live.name] ?? {};
    if (evidence.record ?? submission ?? failure) return { owner: ownerOf(live, evidence) };
    const origin = last?.origin ?? originOf(reader, state, live, await reader.readStack());
    return { owner: ownerOf(live, origin.evidence), origin };
}

/** An operation that Google has forgotten counts as ended, and has no name. */
const operationOf = async ({ api }: Surveyor, name: string): Promise<Operation> =>
    (await api.getOperation(name)) ?? { name: "", done: true };

async function read(reader: Surveyor, state: Waiting, name: string, options: SurveyOptions): Promise<Finding> {
    const last = options.last?.findings.find((finding) => finding.name === name);
    if (last && (options.confirm ? !last.mayBeStale : isSettled(reader, state, last))) return last;
    const { submission, deletion } = state.progress.attempts[name] ?? {};
    const readMs = Date.now();
    const { cheap, whole = !submission && !last?.live.request } = options;
    function observeNow(): Promise<Observation> {
        if (options.confirm) return observeToAct(reader, name);
        // After a failed look at slices, they are read one by one, which keeps the reads that work.
        const mayPoll = last?.live.request && !(last.failure && last.live.nodes.length > 0);
        return mayPoll ? observeAgain(reader, last.live) : observe(reader, name, { cheap, whole });
    }
    try {
        let live = await observeNow();
        let identity = await identify(reader, state, live, last);
        // The request has the last word. An operation is read only to learn why the request is missing, or still there.
        const operationName = identity.owner === "ours" ? deletion?.operation : submission?.operation;
        const operation = operationName ? await operationOf(reader, operationName) : undefined;
        if (operation?.done && identity.owner !== "ours") {
            live = await observe(reader, name);
            identity = await identify(reader, state, live, last);
        }
        return { name, live, ...identity, operation, readMs, mayBeStale: live === last?.live };
    } catch (failure) {
        if (!(failure instanceof Failure)) throw failure;
        return { live: { name, nodes: [] }, ...last, name, failure, operation: undefined, readMs, mayBeStale: false };
    }
}

/** A read that fails is a finding, and hides no other. */
export async function survey(given: Surveyor, state: Waiting, options: SurveyOptions = {}): Promise<Survey> {
    const startMs = options.confirm && options.last ? options.last.startMs : Date.now();
    let stack = options.last?.stack;
    const readStack = once(async (): Promise<StackFacts | undefined> => {
        stack ??= { facts: await given.readStack() };
        return stack.facts;
    });
    const reader = { ...given, readStack };
    // A TPU that has run does not wait for a zone that it does not use.
    const hasty = { ...reader, api: reader.api.limited({ attempts: 1 }) };
    const isAside = (name: string): boolean => state.history.ran && !state.records.some((it) => it.name === name);

    const names = options.names ?? (await namesToRead(reader, state, options.last));
    const findings = await Promise.all(names.map((name) => read(isAside(name) ? hasty : reader, state, name, options)));
    return { findings, stack, startMs, endMs: Date.now() };
}
