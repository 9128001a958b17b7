/** How a TPU's Commands stand, by the state and by their workers. */
import clamp from "lodash/clamp";
import { within } from "../../../client/limits";
import { recordIn, type Answer } from "../../../job/answer";
import { reportsOfWorkers } from "../../../job/runs";
import { judge, type TpuFacts } from "../../../job/verdict";
import { finalVerdictOf } from "../../../provider/command/state";
import { storedEvidence } from "../../../provider/command/status";
import { sshTargetsOf } from "../../../provider/command/workers";
import type { Observation } from "../../../provider/request/survey/readiness";
import type { SshTargets } from "../../../ssh/session";
import { dependsOn, type Group, type StoredCommand } from "../state/group";
import { appliedArgs, runIdOf } from "../state/sources";
import { isOnNodes, isUnassigned } from "../state/writes";
import type { World } from "../world";
import { withHeldConnections } from "./connections";
import { needAfter, type CommandStanding } from "./needs";
import type { RequestStanding } from "./request";

/** A round comes every 15 s, and a little early or late. */
const ASK_EVERY_MS = 29_000;
const QUICKEST_ASK_MS = 500;
const ANSWER_LIMIT_MS = 30_000;

export function workersOf(
    world: World,
    { tpu }: Group,
    { state }: Pick<StoredCommand, "state">,
    seen: Observation,
): SshTargets {
    return withHeldConnections(sshTargetsOf(world.contextFor(tpu?.outputs ?? {}), seen, state, state.__run?.user));
}

export const tpuFactsOf = ({ seen, isInMaintenance }: RequestStanding): TpuFacts => ({
    hasAutocheckpoint: seen.nodes.some(
        (node) => "autocheckpointEnabled" in node && node.autocheckpointEnabled === true,
    ),
    isInMaintenance,
});

/** It remembers the workers' last answers, so that they are asked no more often than is needed. */
export class CommandWatch {
    private readonly asked = new Map<string, { runId: string; answers: Answer[]; againMs: number; isSetUp: boolean }>();

    constructor(
        private readonly world: World,
        private readonly evidence: {
            look(command: StoredCommand, seen: Observation, workers: SshTargets): Promise<Answer[]>;
        },
    ) {}

    /** When a set-up is next to be asked, which may be sooner than a round comes. */
    get askAgainMs(): number {
        const coming = [...this.asked.values()].filter(({ isSetUp, againMs }) => isSetUp && againMs > Date.now());
        return Math.min(...coming.map(({ againMs }) => againMs));
    }

    /** Takes answers that an action has just brought. With none, the next look asks. */
    remember(command: StoredCommand, answers?: Answer[]): void {
        if (!answers) return void this.asked.delete(command.urn);
        const ages = answers.flatMap((answer) => recordIn(answer)?.startedAgoMs ?? []);
        const { pollScale } = this.world;
        const soonMs = clamp(Math.min(...ages) / 4, QUICKEST_ASK_MS * pollScale, ASK_EVERY_MS * pollScale);
        const isSetUp = !command.state.detach;
        const againMs = Date.now() + (isSetUp ? soonMs : ASK_EVERY_MS * pollScale);
        this.asked.set(command.urn, { runId: runIdOf(command), answers, againMs, isSetUp });
    }

    /** Without `request`, the TPU has no workers to ask. */
    async look(group: Group, request: RequestStanding | undefined, signal: AbortSignal): Promise<CommandStanding[]> {
        const unasked = (command: StoredCommand): CommandStanding => ({
            ...command,
            need: finalVerdictOf(command.state) ? "final" : "assign",
        });
        if (!request) return group.commands.map(unasked);
        const { seen } = request;
        const standings = await Promise.all(
            group.commands.map(async (command): Promise<CommandStanding> => {
                if (finalVerdictOf(command.state)) return { ...command, need: "final" };
                if (!isOnNodes(command, seen))
                    return { ...command, need: isUnassigned(group, command, seen) ? "assign" : "program" };
                if (command.state.state === "succeeded") return { ...command, need: "done" };
                return this.ask(group, command, request, signal);
            }),
        );
        // A reboot that has ended a job has undone what its set-ups did, such as a mount.
        const starting = standings.filter(({ need, state }) => need === "start" && state.state !== "interrupted");
        const isInDoubt = (setUp: CommandStanding): boolean =>
            setUp.need === "done" && !setUp.judgement && starting.some((job) => dependsOn(group, job, setUp));
        return Promise.all(standings.map(async (it) => (isInDoubt(it) ? this.ask(group, it, request, signal) : it)));
    }

    async ask(
        group: Group,
        command: StoredCommand,
        request: RequestStanding,
        stop: AbortSignal,
    ): Promise<CommandStanding> {
        const { world } = this;
        const last = this.asked.get(command.urn);
        if (last?.runId !== runIdOf(command) || Date.now() >= last.againMs) {
            const workers = workersOf(world, group, command, request.seen);
            const ask = (signal: AbortSignal): Promise<Answer[]> =>
                this.evidence.look(command, request.seen, { ...workers, signal, retryMs: 0 });
            this.remember(command, await within({ signal: stop, deadlineMs: Date.now() + ANSWER_LIMIT_MS }, ask));
        }
        const answers = this.asked.get(command.urn)?.answers ?? [];
        const judgement = judge({ ...storedEvidence(command.state, world.pollScale), answers });
        const need = needAfter(command, judgement, tpuFactsOf(request), world.pollScale);
        const needsProgram = (need === "start" || need === "restart") && !appliedArgs(command);
        return { ...command, judgement, need: needsProgram ? "program" : need };
    }

    /** Whether some worker does not answer. A login that fails shows nothing of the worker. */
    async isSilent(group: Group, { seen }: RequestStanding, stop: AbortSignal): Promise<boolean> {
        const [command = { state: { state: "waiting", detach: false, __command: "none" } as const }] = group.commands;
        const workers = workersOf(this.world, group, { state: { ...command.state, workers: undefined } }, seen);
        const answers = await within({ signal: stop, deadlineMs: Date.now() + 2 * ANSWER_LIMIT_MS }, (signal) =>
            reportsOfWorkers({ ...workers, signal, retryMs: 0 }, command.state.__command),
        );
        const isMute = answers.length === 0 || answers.some((it) => it.state === "unreachable" && !it.isMisconfigured);
        return isMute && !stop.aborted;
    }
}
