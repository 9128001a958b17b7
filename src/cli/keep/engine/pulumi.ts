/** The real engine, through the `pulumi` command. */
import { execFile } from "node:child_process";
import { addAbortListener } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import omitBy from "lodash/omitBy";
import { EARLIER_OUTPUTS_VARIABLE, KEEP_VARIABLE, SOCKET_VARIABLE } from "../../../schema/keep";
import { STOP_FILE_VARIABLE } from "../../../schema/stopFiles";
import type { Resource } from "../../../stack/graph";
import { pulumiJson } from "../../../stack/pulumi";
import { withPrivateFolder } from "../../../system/temporary";
import { LockedError, type Engine, type EngineRun, type EngineStep } from "../world";
import { EngineEvents } from "./events";
import { runPulumi } from "./process";
import { answerReads } from "./socket";

const MESSAGE = "pulumi-tpu keep";
/** Pulumi's default can be as low as four. */
const LEAST_PARALLEL = 16;
const HISTORY_LENGTH = 100;
/** A refresh that takes this long has met a backend that hangs. */
const REFRESH_LIMIT_MS = 600_000;
/** These would make a refresh run the program, or widen a run beyond its targets. */
const STEERING_VARIABLE = /^PULUMI_(OPTION_.*|RUN_PROGRAM|CONTINUE_ON_ERROR)$/;

interface Update {
    kind: string;
    result: string;
    message: string;
    startTime: string;
}

type Brakes = Pick<EngineRun, "cancel" | "force">;

export async function engineVersion(): Promise<number> {
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { stdout } = await promisify(execFile)("pulumi", ["version"], { env });
    const [, major, minor] = /(\d+)\.(\d+)/.exec(stdout) ?? [];
    return Number(major) * 1000 + Number(minor);
}

export class PulumiEngine implements Engine {
    /** Taken before the stack's environments are added to the process's. Pulumi opens those itself, with fresh tokens. */
    private readonly env = omitBy(process.env, (_, name) => STEERING_VARIABLE.test(name));
    /** Our own runs that were killed, each of which may have left the lock. */
    private readonly killed = new Set<number>();

    /** `force` ends a refresh at once. */
    constructor(
        private readonly stack: string,
        readonly version: number,
        readonly read: Engine["read"],
        private readonly force: AbortSignal,
    ) {}

    lendLock(targets: Resource[], work: Parameters<Engine["lendLock"]>[1]): Promise<void> {
        const urns = targets.map(({ urn }) => urn);
        const force = AbortSignal.any([this.force, AbortSignal.timeout(REFRESH_LIMIT_MS)]);
        return answerReads(targets, work, (path) =>
            this.execute(
                "refresh",
                urns,
                ["--skip-pending-creates"],
                { [SOCKET_VARIABLE]: path },
                { cancel: force, force },
            ),
        );
    }

    run(run: EngineRun): Promise<EngineStep[]> {
        const flags = [
            // A project may ask for a refresh in every run, which would record drift as edits.
            "--refresh=false",
            ...(run.withDependents ? ["--target-dependents"] : []),
            ...(run.runProgram ? ["--run-program"] : []),
            ...(run.replace ?? []).map((urn) => `--replace=${urn}`),
        ];
        return withPrivateFolder(async (folder) => {
            const [stopFile, outputsFile] = [join(folder, "stop"), join(folder, "outputs.json")];
            writeFileSync(outputsFile, JSON.stringify(run.earlierOutputs ?? {}));
            const env = {
                // A run that is cut short leaves files behind, and some hold keys.
                TMPDIR: folder,
                [STOP_FILE_VARIABLE]: stopFile,
                [EARLIER_OUTPUTS_VARIABLE]: outputsFile,
                ...(run.deleteUntracked && { PULUMI_TPU_DELETE_UNTRACKED: "true" }),
            };
            const listener = addAbortListener(run.cancel, () => writeFileSync(stopFile, ""));
            return this.execute(run.command, run.targets, flags, env, run).finally(() => listener[Symbol.dispose]());
        });
    }

    async failedUpTime(): Promise<string | undefined> {
        const flags = ["--json", `--page-size=${HISTORY_LENGTH}`, `--stack=${this.stack}`];
        const updates = await pulumiJson<Update[]>(["stack", "history"], flags);
        const last = updates.find(({ kind, message }) => kind === "update" && message !== MESSAGE);
        return last?.result === "failed" ? last.startTime : undefined;
    }

    private async execute(
        command: EngineRun["command"] | "refresh",
        targets: string[],
        flags: string[],
        env: NodeJS.ProcessEnv,
        { cancel, force }: Brakes,
    ): Promise<EngineStep[]> {
        if (targets.length === 0) throw new Error("A run of Pulumi has no target.");
        const events = new EngineEvents();
        const { ok, killedPid } = await runPulumi({
            args: [
                ...[command, "--json", "--color=never", "--non-interactive", `--stack=${this.stack}`],
                ...(command === "preview" ? [] : ["--yes", "--skip-preview", `--message=${MESSAGE}`]),
                `--parallel=${Math.max(targets.length, LEAST_PARALLEL)}`,
                ...flags,
                ...targets.map((urn) => `--target=${urn}`),
            ],
            env: {
                ...this.env,
                ...env,
                PULUMI_SKIP_UPDATE_CHECK: "true",
                PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
                [KEEP_VARIABLE]: command,
            },
            onLine: events.onLine,
            // An interrupt kills an engine that has not started, with the lock held. So it is held back until then.
            interruptsWanted: () => (force.aborted ? 2 : cancel.aborted && events.hasStarted ? 1 : 0),
        });
        if (ok && events.hasSummary) return [...events.steps.values()];
        if (killedPid) {
            const heldLock = command !== "preview" && events.hasStarted && !events.hasSummary;
            if (heldLock) await this.breakLock();
            else this.killed.add(killedPid);
            throw new Error(`\`pulumi ${command}\` was killed.`);
        }
        const error = events.error(command);
        const holders = [...error.message.matchAll(/\(pid (\d+)\)/g)].map(([, pid]) => Number(pid));
        if (error instanceof LockedError && holders.length > 0 && holders.every((pid) => this.killed.delete(pid)))
            await this.breakLock();
        throw error;
    }

    /** Only for a lock that a killed run of ours has left. */
    private async breakLock(): Promise<void> {
        const deadlineMs = Date.now() + REFRESH_LIMIT_MS;
        await runPulumi({
            args: ["cancel", "--yes", "--non-interactive", `--stack=${this.stack}`],
            env: { ...this.env, PULUMI_SKIP_UPDATE_CHECK: "true" },
            onLine: () => undefined,
            interruptsWanted: () => (Date.now() > deadlineMs ? 2 : 0),
        });
    }
}
