/** Saves what the workers of one TPU hold: the output at each look, and the files of a run that is over. */
import { within } from "../../client/limits";
import type { Answer } from "../../job/answer";
import { hasSavedResults, saveResults } from "../../job/results/save";
import { lastSavedAttempt, noteAnswers, noteFinalOutcome, type Job } from "../../job/saved/attempts";
import { writeFault } from "../../job/saved/folder";
import { saveOutput } from "../../job/saved/save";
import { fetchOf, FILES_LIMIT_MS, jobOf } from "../../provider/command/evidence";
import { finalVerdictOf } from "../../provider/command/state";
import type { Observation } from "../../provider/request/survey/readiness";
import type { SshTargets } from "../../ssh/session";
import type { Announcer } from "./announcer";
import { workersOf } from "./observe/commands";
import type { RequestStanding } from "./observe/request";
import type { Group, StoredCommand } from "./state/group";
import { runIdOf } from "./state/sources";
import { isOnNodes } from "./state/writes";
import type { World } from "./world";

const RETRY_MS = 60_000;
const PROGRESS_MS = 15_000;

const WITHOUT_TPU: RequestStanding["phase"][] = ["lost", "finished", "refused", "queued", "waitsForQuota"];

const keyOf = (command: StoredCommand): string =>
    `${command.urn} ${runIdOf(command)} ${!!finalVerdictOf(command.state)}`;

/** A set-up's files are saved only if it names them. */
function isOver({ state }: StoredCommand, isGivenBack: boolean): boolean {
    if (state.detach) return isGivenBack || !!finalVerdictOf(state);
    return !!state.fetch && (isGivenBack || state.state === "succeeded" || state.state === "failed");
}

export class Evidence {
    /** The runs whose final outcome has been noted, and those whose files need no further try. */
    private readonly noted = new Set<string>();
    private readonly settled = new Set<string>();
    private readonly failing = new Map<string, { sinceMs: number; againMs: number }>();

    constructor(
        private readonly world: World,
        private readonly announcer: Announcer,
    ) {}

    /** Every look of `keep` at a Command's workers. It takes one connection for each, and never rejects for a failed save. */
    async look(command: StoredCommand, seen: Observation, workers: SshTargets): Promise<Answer[]> {
        const { answers, fault } = await saveOutput(this.jobOf(command, seen), workers, {
            readMask: () => this.world.mask,
        });
        if (fault) this.sayFault(fault);
        return answers;
    }

    /** So an attempt is in the history even if its TPU is lost before the next look. */
    async noteStart(command: StoredCommand, seen: Observation, answers: Answer[]): Promise<void> {
        const job = this.jobOf(command, seen);
        await noteAnswers(job, answers).catch((error: unknown) => this.sayFault(writeFault(job.dataFolder, error)));
    }

    /** Notes the outcomes that are final, and saves the files that are due. Gives whether the TPU is needed for another try. */
    async secure(group: Group, request: RequestStanding, isGivenBack: boolean, signal: AbortSignal): Promise<boolean> {
        const { phase, seen } = request;
        const unsaved = await Promise.all(
            group.commands.map(async (command) => {
                if (!command.state.__run) return false;
                const isLost = WITHOUT_TPU.includes(phase) || (phase === "ready" && !isOnNodes(command, seen));
                if (isLost || finalVerdictOf(command.state)) await this.noteOutcome(command);
                if (this.settled.has(keyOf(command)) || !isOver(command, isGivenBack)) return false;
                if (isLost && this.failing.has(keyOf(command))) this.giveUp(command, "The TPU is gone.");
                const hasWorkers = !isLost && phase !== "taken" && isOnNodes(command, seen);
                return hasWorkers && !(await this.trySave(group, command, seen, signal));
            }),
        );
        return unsaved.includes(true);
    }

    private jobOf({ state, urn }: StoredCommand, seen?: Observation): Job {
        const { projectFolder, pollScale, nameOf } = this.world;
        return jobOf(state, { urn, shownName: nameOf(urn), folder: projectFolder, pollScale }, seen);
    }

    private sayFault(fault: string): void {
        this.announcer.once("log", fault.split(":")[0] ?? "", "retrying", `A job's log is not being saved. ${fault}`);
    }

    private async noteOutcome(command: StoredCommand): Promise<void> {
        if (this.noted.has(keyOf(command))) return;
        const job = this.jobOf(command);
        await noteFinalOutcome(job).then(
            () => this.noted.add(keyOf(command)),
            (error: unknown) => this.sayFault(writeFault(job.dataFolder, error)),
        );
    }

    /** Gives false if there is to be another try. */
    private async trySave(
        group: Group,
        command: StoredCommand,
        seen: Observation,
        stop: AbortSignal,
    ): Promise<boolean> {
        const { pollScale } = this.world;
        const key = keyOf(command);
        const { sinceMs, againMs } = this.failing.get(key) ?? { sinceMs: Date.now(), againMs: 0 };
        if (Date.now() < againMs) return false;
        const workers = workersOf(this.world, group, command, seen);
        const fault = await within({ signal: stop, deadlineMs: sinceMs + FILES_LIMIT_MS }, (signal) =>
            this.save(command, seen, { ...workers, signal, retryMs: 0 }),
        );
        if (!fault) {
            this.settled.add(key);
            return true;
        }
        if (stop.aborted) return false;

        const nextMs = Date.now() + RETRY_MS * pollScale;
        if (nextMs >= sinceMs + FILES_LIMIT_MS * pollScale) {
            this.giveUp(command, fault);
            return true;
        }
        this.failing.set(key, { sinceMs, againMs: nextMs });
        const message = `The log and files of ${this.world.nameOf(command.urn)} are not all saved yet, and are tried for 30 minutes. ${fault}`;
        this.announcer.once(`files ${command.urn}`, key, "retrying", message);
        return false;
    }

    private giveUp(command: StoredCommand, fault: string): void {
        this.settled.add(keyOf(command));
        this.announcer.emit(
            "gave-up",
            `The log and files of ${this.world.nameOf(command.urn)} were not all saved. ${fault}`,
        );
    }

    /** Gives why something is missing, if anything is. */
    private async save(command: StoredCommand, seen: Observation, workers: SshTargets): Promise<string | undefined> {
        const { world } = this;
        const [job, name] = [this.jobOf(command, seen), this.world.nameOf(command.urn)];
        const fetch = fetchOf(command.state, world.projectFolder);
        let shownMs = Date.now();
        function onProgress(text: string): void {
            if (Date.now() - shownMs < PROGRESS_MS * world.pollScale) return;
            shownMs = Date.now();
            world.note(`${name}: ${text}.`);
        }

        try {
            const saved = lastSavedAttempt(job);
            if (saved?.hasWholeLog && hasSavedResults(saved, fetch)) return undefined;
            const { answers, fault } = await saveOutput(job, workers, { readMask: () => world.mask });
            const results = await saveResults(job, workers, { fetch, onProgress });
            if (results.summary) world.note(`${name}: ${results.summary}`);
            const [silence] = answers.flatMap((answer) => (answer.state === "reported" ? [] : answer.reason));
            return results.fault ?? fault ?? silence;
        } catch (error) {
            return writeFault(job.dataFolder, error);
        }
    }
}
