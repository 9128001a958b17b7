/** What a survey gives. */
import type { Failure } from "../../../client/failure";
import type { Operation } from "../../../client/types";
import type { StackFacts } from "../state/stack";
import type { State } from "../state/state";
import type { Origin } from "./origin";
import type { Owner } from "./ownership";
import { byProgress, type Observation } from "./readiness";

/** A new request may not show at once. It gets this long, and this many looks. */
export const LAG = { ms: 40_000, looks: 5 };

/** What is under one name. */
export interface Finding {
    name: string;
    /** What Google holds, whoever's it is. If the name is unreadable, what it held at the last read that worked. */
    live: Observation;
    /** Absent if there is no request. */
    owner?: Owner;
    /** Why the name is unreadable. That says nothing of the request. */
    failure?: Failure;
    /** The operation of our delete if the request is ours, and of our create if not. */
    operation?: Operation;
    /** Present for a request that was found by the claim's names, and not by a record. */
    origin?: Origin;
    readMs: number;
    /** A list showed nothing new, and a list may be old. */
    mayBeStale: boolean;
}

export interface Survey {
    findings: Finding[];
    /** The rest of the stack, if a survey of this wait has needed it. It has no `facts` if it could not be read. */
    stack?: { facts?: StackFacts };
    startMs: number;
    endMs: number;
}

export const findingFor = ({ findings }: Survey, name: string): Finding =>
    findings.find((it) => it.name === name) ?? { name, live: { name, nodes: [] }, readMs: 0, mayBeStale: false };

/** The observation, in which a request that is not ours counts as none. */
export const ownPart = ({ name, live, owner }: Finding): Observation => (owner === "ours" ? live : { name, nodes: [] });

/** The findings of the requests that a state holds and still wants. First is the one that ran, or the nearest to running. */
export function heldFindings({ records, history }: State, survey: Survey): Finding[] {
    const held = records.filter(({ released }) => !released).map(({ name }) => findingFor(survey, name));
    return history.ran ? held : held.sort((a, b) => byProgress(ownPart(a), ownPart(b)));
}

/** The request that the outputs describe. */
export function leaderOf(state: State, survey: Survey): Observation {
    const [leader] = heldFindings(state, survey);
    return leader ? ownPart(leader) : { name: state.status.name, nodes: [] };
}
