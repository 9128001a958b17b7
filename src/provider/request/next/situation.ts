/** All that a decision may depend on, and the views of it that the decisions share. */
import type { Scrub } from "../messages";
import type { Waiting } from "../state/begin";
import type { Attempt } from "../state/progress";
import type { RequestRecord } from "../state/state";
import type { Survey } from "../survey/finding";

export interface Situation {
    state: Waiting;
    survey: Survey;
    /** When the survey began. So no limit runs out on what was read before it. */
    nowMs: number;
    pollScale: number;
    /** PULUMI_TPU_DELETE_UNTRACKED is set. */
    deleteUntracked: boolean;
    scrub: Scrub;
}

/** Something to tell the user. */
export interface Note {
    level: "info" | "warning";
    text: string;
}

/** `learn`'s own copy of a situation, which its parts write to. */
export interface Draft extends Situation {
    notes: Note[];
}

/** One denied read may be a blip in Google's IAM. */
const MOST_DENIALS = 3;

export const attemptAt = ({ state }: Situation, name: string): Attempt => state.progress.attempts[name] ?? {};

export const recordAt = ({ state }: Situation, name: string): RequestRecord | undefined =>
    state.records.find((record) => record.name === name);

export const isDenied = ({ denials = 0 }: Attempt): boolean => denials >= MOST_DENIALS;

/** The look straight after a failed call is too early for its retry. */
export const mayRetry = ({ nowMs, pollScale }: Situation, failedMs = -Infinity): boolean =>
    nowMs >= failedMs + 100 * pollScale;

/** The attempt under a name, to write to. */
export const draftAttempt = ({ state }: Draft, name: string): Attempt => (state.progress.attempts[name] ??= {});

/** Puts a record in place of the one of that name, or with `undefined` takes that one out. */
export function setRecord({ state }: Draft, name: string, record: RequestRecord | undefined): void {
    const index = state.records.findIndex((it) => it.name === name);
    const replacement = record ? [record] : [];
    state.records = index < 0 ? [...state.records, ...replacement] : state.records.toSpliced(index, 1, ...replacement);
}

export function markUnwanted(draft: Draft, name: string): void {
    draftAttempt(draft, name).unwantedMs ??= draft.nowMs;
}
