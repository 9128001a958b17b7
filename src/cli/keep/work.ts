/** How a TPU's work stands as a whole. It is pure. */
import { finalVerdictOf } from "../../provider/command/state";
import { displayName } from "../../stack/graph";
import type { CommandStanding } from "./observe/needs";
import type { RequestStanding } from "./observe/request";
import { dependsOn, jobsOf, type Group } from "./state/group";
import { runIdOf } from "./state/sources";

export interface WorkEnd {
    hasSucceeded: boolean;
    text: string;
    /** When a job ended, if that is what ended the work. */
    endedMs?: number;
}

export interface WorkFacts {
    group: Group;
    phase?: RequestStanding["phase"];
    commands: CommandStanding[];
    /** The program may have a job that the state lacks. */
    mayLack: boolean;
    /** What `keep` has given up on: the request, the start of any Command, a set-up, or something that needs the program. */
    givenUp: { request: boolean; starts: boolean; setUp: boolean; program: boolean };
}

const ADVICE = {
    succeeded: "",
    failed: "",
    stalled: " No worker has printed for its `stallTimeout`.",
    ended: " Run the trainer in the foreground, so that its exit code counts.",
};

/** No TPU is ever bought for such jobs again. */
export const areAllJobsFinal = (group: Group, mayLack: boolean): boolean =>
    !mayLack && jobsOf(group).length > 0 && jobsOf(group).every(({ state }) => finalVerdictOf(state));

/** What the final verdicts in the state say. One job that fails ends the work of its TPU. */
export function endByVerdicts(group: Group, mayLack: boolean): WorkEnd | undefined {
    const finals = jobsOf(group).flatMap(({ urn, state }) => {
        const final = finalVerdictOf(state);
        if (!final) return [];
        const name = displayName(group.snapshot.resources, urn);
        return [{ ...final, text: `${name}: ${final.text}${ADVICE[final.verdict]}` }];
    });
    const failed = finals.filter(({ verdict }) => verdict !== "succeeded");
    if (failed.length === 0 && !areAllJobsFinal(group, mayLack)) return undefined;
    const shown = failed.length > 0 ? failed : finals;
    return {
        hasSucceeded: failed.length === 0,
        text: shown.map(({ text }) => text).join("\n"),
        endedMs: Math.max(...shown.map(({ endedMs }) => endedMs)),
    };
}

/** Whether no job can start any more on the TPU as it is. A new TPU, or a repaired slice, gets new tries. */
function isStuck({ group, phase, commands, givenUp }: WorkFacts): boolean {
    if (givenUp.request) return phase !== "unread";
    if ((phase !== "ready" && phase !== "unhealthy") || commands.some(({ need }) => need === "assign")) return false;
    const obstacles = commands.filter(
        ({ need }) => (need === "exhausted" && givenUp.setUp) || (need === "program" && givenUp.program),
    );
    const canStart = (job: CommandStanding): boolean =>
        job.state.detach && job.need !== "final" && !obstacles.some((it) => it === job || dependsOn(group, job, it));
    return givenUp.starts || ((givenUp.setUp || givenUp.program) && !commands.some(canStart));
}

/** For `--until-done`. The work has failed too if no job runs, and none ever will. */
export function endOfWork(facts: WorkFacts): WorkEnd | undefined {
    const { group, phase, commands, mayLack } = facts;
    const byVerdicts = endByVerdicts(group, mayLack && !isStuck(facts));
    if (byVerdicts) return byVerdicts;
    if (phase === "finished")
        return { hasSucceeded: false, text: "The TPU ended before its commands were seen to succeed." };
    const mayRun = commands.some(
        ({ state, need }) => state.detach && ["running", "unknown", "ending", "finalize"].includes(need),
    );
    return isStuck(facts) && !mayRun ? { hasSucceeded: false, text: "No job runs on it." } : undefined;
}

/** Anyone's `up` or `restart` that gives the TPU new work adds an entry. */
export const runsIn = ({ commands }: Group): string[] =>
    commands.map((it) => `${it.urn} ${runIdOf(it)} ${!!finalVerdictOf(it.state)}`);

export const workVersion = (group: Group): string => runsIn(group).join();
