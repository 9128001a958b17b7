/** The one decision of `keep`: what a TPU's loop does next. It is pure. `docs/keep.md` has the same rows. */
import type { CommandStanding } from "./observe/needs";
import type { RequestStanding } from "./observe/request";

export type StepName =
    | "destroy"
    | "askForUp"
    | "release"
    | "submitForQuota"
    | "advance"
    | "finalize"
    | "makeWay"
    | "start"
    | "storeCommands"
    | "giveUpSetUp"
    | "renewDependents"
    | "wait";

/** A delay or a give-up holds for the steps of one subject. So a set-up that fails never delays a heal. */
export type Subject = "request" | "commands" | "setUps" | "state" | "dependents" | "destroy";

export const SUBJECTS: Record<Exclude<StepName, "wait">, Subject> = {
    destroy: "destroy",
    askForUp: "request",
    release: "request",
    submitForQuota: "request",
    advance: "request",
    finalize: "state",
    makeWay: "commands",
    start: "commands",
    storeCommands: "state",
    giveUpSetUp: "setUps",
    renewDependents: "dependents",
};

export interface Facts {
    /** Undefined if the state holds only the TPU's claim, or half of a replace. */
    request?: Pick<RequestStanding, "phase" | "hasWork" | "isInMaintenance">;
    commands: Pick<CommandStanding, "need">[];
    /** `--destroy` applies now. With `"blocked"`, it would end another TPU's job, or files are still to be saved. */
    destroy?: "due" | "blocked";
    /** Google cannot be read for a reason that will pass. */
    isOutage: boolean;
    /** The TPU is wanted no more: every job has a final verdict, or `--until-done` has ended its work. */
    isWorkOver: boolean;
    isUnhealthyTooLong: boolean;
    isQuotaOpen: boolean;
    /** How many Commands can start now, as all that they depend on is there. */
    startable: number;
    /** A lost job still runs on some worker, and its set-ups have to run again first. */
    mustMakeWay: boolean;
    /** The state says less of some Command than its workers do. */
    hasUnstoredStates: boolean;
    /** Some dependents need the program, and all that they depend on is there. */
    hasRenewableDependents: boolean;
    /** The subjects that wait for their next try, or that `keep` has given up on. */
    held: Subject[];
}

/** The first row that holds, and whose subject is not held, decides. A row that says `wait` ends the search. */
export function nextStep(facts: Facts): StepName {
    const { request, commands, destroy, isWorkOver } = facts;
    const phase = request?.phase;
    const needs = (...wanted: CommandStanding["need"][]): boolean => commands.some(({ need }) => wanted.includes(need));
    const isAlive = phase === "ready" || phase === "unhealthy";
    const mayStart = isAlive && !request?.isInMaintenance;
    const isSettled = phase === "ready" && facts.startable === 0 && !needs("busy");

    const table: [holds: boolean, StepName][] = [
        [destroy === "due" && !facts.isOutage, "destroy"],
        [destroy !== undefined || isWorkOver, "wait"],
        [!request, "askForUp"],
        [phase === "unread" || phase === "taken" || phase === "finished", "wait"],
        [phase === "lost" || phase === "refused" || facts.isUnhealthyTooLong, "release"],
        [phase === "lost" || phase === "refused", "wait"],
        [phase === "waitsForQuota" && facts.isQuotaOpen, "submitForQuota"],
        [!!request?.hasWork || (phase === "ready" && needs("assign")), "advance"],
        [isAlive && needs("finalize"), "finalize"],
        [mayStart && facts.mustMakeWay, "makeWay"],
        [mayStart && facts.startable > 0, "start"],
        [isSettled && facts.hasUnstoredStates, "storeCommands"],
        [isAlive && needs("exhausted"), "giveUpSetUp"],
        [isSettled && !facts.hasUnstoredStates && facts.hasRenewableDependents, "renewDependents"],
    ];
    const row = table.find(([holds, step]) => holds && (step === "wait" || !facts.held.includes(SUBJECTS[step])));
    return row?.[1] ?? "wait";
}
