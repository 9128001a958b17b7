/** Runs the `pulumi` command for all that may take the stack's lock, and reads its events. */
import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import attempt from "lodash/attempt";
import { STOP_FILE_VARIABLE } from "../../schema/stopFiles";
import type { Brakes, Resource, Run, RunError, RunResult, Stack, Step } from "./world";

/** Pulumi's default can be as low as four, and each wait in the queue holds one. */
const LEAST_PARALLEL = 16;
const FOLLOW_MS = 100;
/** Pulumi takes two signals in quick succession for one, and may hang even after the second. */
const SECOND_SIGNAL_MS = 1000;
const KILL_MS = 15_000;
/** For the commands that only read or write the state. */
const SHORT_LIMIT_MS = 120_000;
const HISTORY_LENGTH = 100;
/** The messages by which Pulumi's own Automation API knows a lock, in Pulumi Cloud and in other backends. */
const LOCKED = /\[409\] Conflict: Another update is currently in progress|the stack is currently locked by/;

interface EngineEvent {
    preludeEvent?: object;
    summaryEvent?: object;
    diagnosticEvent?: { urn?: string; severity: string; message: string };
    resourcePreEvent?: { metadata: Step };
    resOutputsEvent?: { metadata: Step };
    resOpFailedEvent?: { metadata: Step };
}

interface Update {
    kind: string;
    result: string;
    startTime: string;
    endTime?: string;
}

const tidy = (text: string): string =>
    stripVTControlCharacters(text)
        .replace(/^error: |\d+ errors? occurred:\s*(\* )?/g, "")
        .trim();

async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-keep-"));
    return work(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

/** Each failed step of the provider's has added a line. */
function kindsIn(file: string): Required<Pick<RunError, "urn" | "kind">>[] {
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line) as Required<RunError>);
}

export class Pulumi implements Omit<Stack, "read"> {
    engine = 0;
    private readonly env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    /** Our own runs that were killed, each of which may have left the lock. */
    private readonly killed = new Set<number>();

    constructor(private readonly name: string) {}

    async open(): Promise<this> {
        const [, major, minor] = /(\d+)\.(\d+)/.exec((await this.short(["version"])).text) ?? [];
        this.engine = Number(major) * 1000 + Number(minor);
        return this;
    }

    /**
     * Pulumi dies of a SIGTERM, a SIGHUP or a closed pipe with the lock held. So it gets a process group of its own, and
     * writes to a file. The file has no name, as the engine's debug events can quote secrets.
     */
    private async spawn(
        args: string[],
        env: NodeJS.ProcessEnv,
        onLine: (line: string) => void,
        onTick: (signal: (name: NodeJS.Signals) => void) => void,
    ): Promise<{ ok: boolean; killedPid?: number }> {
        const file = await inFolder((folder) => open(join(folder, "output"), "a+", 0o600));
        const child = spawn("pulumi", args, {
            env,
            stdio: ["ignore", file.fd, file.fd],
            detached: true,
            windowsHide: true,
        });
        let isOver = false;
        const exit = once(child, "exit")
            .catch(({ message }: Error) => onLine(`error: Could not run \`pulumi\`: ${message}`))
            .finally(() => (isOver = true));
        const signal = (name: NodeJS.Signals): unknown =>
            name === "SIGKILL" ? attempt(() => process.kill(-Number(child.pid), name)) : child.kill(name);
        const [decoder, buffer] = [new StringDecoder(), Buffer.alloc(1 << 16)];
        for (let position = 0, rest = ""; ;) {
            const wasOver = isOver;
            const { bytesRead } = await file.read({ buffer, position });
            position += bytesRead;
            const lines = decoder.write(buffer.subarray(0, bytesRead)).split("\n");
            lines[0] = rest + lines[0];
            rest = bytesRead === 0 && wasOver ? "" : (lines.pop() ?? "");
            lines.forEach(onLine);
            if (bytesRead === 0 && wasOver) break;
            if (!isOver) onTick(signal);
            if (bytesRead === 0 && !isOver) await sleep(FOLLOW_MS);
        }
        await Promise.all([exit, file.close()]);
        if (child.signalCode) signal("SIGKILL");
        return { ok: child.exitCode === 0, killedPid: child.signalCode ? child.pid : undefined };
    }

    private async short(args: string[]): Promise<{ text: string; errors: RunError[] }> {
        const lines: string[] = [];
        const deadlineMs = Date.now() + SHORT_LIMIT_MS;
        const flags = args[0] === "version" ? [] : ["--non-interactive", `--stack=${this.name}`];
        const { ok } = await this.spawn(
            [...args, ...flags],
            this.env,
            (line) => lines.push(line),
            (signal) => Date.now() > deadlineMs && signal("SIGKILL"),
        );
        return { text: lines.join("\n"), errors: ok ? [] : [await this.errorIn(lines, args.slice(0, 2).join(" "))] };
    }

    /** Warnings may come before and after the JSON. */
    private async json<T>(args: string[]): Promise<T> {
        const { text, errors } = await this.short(args);
        if (errors[0]) throw new Error(errors[0].message);
        const parsed = attempt(() => JSON.parse(/^\[\]$|^[[{]$[^]*^[\]}]$/m.exec(text)?.[0] ?? "") as T);
        if (parsed instanceof Error) throw new Error(`The answer of \`pulumi ${args.join(" ")}\` is not JSON.`);
        return parsed;
    }

    /** The error that Pulumi printed outside its events. A lock is broken only if a killed run of ours has left it. */
    private async errorIn(lines: string[], command: string): Promise<RunError> {
        const printed = /^error: [^]*/m.exec(lines.join("\n"))?.[0];
        const message = printed ? tidy(printed) : `\`pulumi ${command}\` failed, and gave no reason.`;
        if (!LOCKED.test(message)) return { message };
        const holders = [...message.matchAll(/\(pid (\d+)\)/g)].map(([, pid]) => Number(pid));
        if (holders.length > 0 && holders.every((pid) => this.killed.delete(pid)))
            await this.short(["cancel", "--yes"]);
        return { kind: "locked", message };
    }

    private argsOf({ command, targets, withDependents, replace = [], runProgram }: Run): string[] {
        if (targets.length === 0) throw new Error("A run of Pulumi has no target.");
        const flags = [
            "--json",
            "--color=never",
            "--non-interactive",
            `--stack=${this.name}`,
            `--parallel=${Math.max(targets.length, LEAST_PARALLEL)}`,
            command !== "preview" && ["--yes", "--skip-preview", "--message=pulumi-tpu keep"],
            // A project may ask for a refresh in every run, which would drop a lost TPU and record drift as edits.
            command === "refresh" ? "--skip-pending-creates" : "--refresh=false",
            withDependents && "--target-dependents",
            runProgram && "--run-program",
            targets.map((urn) => `--target=${urn}`),
            replace.map((urn) => `--replace=${urn}`),
        ];
        return [command, ...flags.flatMap((flag) => flag || [])];
    }

    /** An interrupt kills an engine that has not started, with the lock held. So it is held back until then. */
    private static braking({ cancel, force }: Brakes, hasStarted: () => boolean): Parameters<Pulumi["spawn"]>[3] {
        let [sent, nextMs] = [0, 0];
        return (signal) => {
            const isDue = sent === 0 ? (cancel.aborted && hasStarted()) || force.aborted : force.aborted;
            if (!isDue || Date.now() < nextMs) return;
            signal(++sent <= 2 ? "SIGINT" : "SIGKILL");
            nextMs = Date.now() + (sent === 1 ? SECOND_SIGNAL_MS : KILL_MS);
        };
    }

    run(run: Run): Promise<RunResult> {
        return inFolder(async (folder) => {
            const [stopFile, reportFile] = [join(folder, "stop"), join(folder, "report")];
            const env = {
                ...this.env,
                PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
                PULUMI_CONTINUE_ON_ERROR: undefined,
                // A run that is cut short leaves files behind, and some hold keys.
                TMPDIR: folder,
                PULUMI_TPU_KEEP: "true",
                PULUMI_TPU_REPORT_FILE: reportFile,
                [STOP_FILE_VARIABLE]: stopFile,
                ...(run.deleteUntracked && { PULUMI_TPU_DELETE_UNTRACKED: "true" }),
            };
            const [steps, diagnostics, printed]: [Step[], RunError[], string[]] = [[], [], []];
            let [hasStarted, hasSummary] = [false, false];
            function onLine(line: string): void {
                if (!line.startsWith('{"')) return void printed.push(line);
                const event = attempt(() => JSON.parse(line) as EngineEvent);
                if (event instanceof Error) return;
                const { resourcePreEvent: pre, resOutputsEvent: done, resOpFailedEvent: failed } = event;
                hasStarted ||= event.preludeEvent !== undefined;
                hasSummary ||= event.summaryEvent !== undefined;
                if (pre) steps.push(pre.metadata);
                const step = (pre ?? done ?? failed)?.metadata;
                if (step) run.onStep?.(step, pre ? "started" : done ? "done" : "failed");
                const { urn, severity, message = "" } = event.diagnosticEvent ?? {};
                if (severity === "error" && !/^\w+ failed$/.test(tidy(message)))
                    diagnostics.push({ urn, message: tidy(message) });
            }

            const brakes = [run.makeWay, run.cancel].map((it) =>
                addAbortListener(it, () => writeFileSync(stopFile, "")),
            );
            const braking = Pulumi.braking(run, () => hasStarted);
            const { ok, killedPid } = await this.spawn(this.argsOf(run), env, onLine, braking).finally(() =>
                brakes.forEach((listener) => listener[Symbol.dispose]()),
            );
            if (ok && hasSummary) return { steps, errors: [] };
            if (killedPid) {
                // It had the lock, and died before it could give that up.
                if (run.command !== "preview" && hasStarted && !hasSummary) await this.short(["cancel", "--yes"]);
                else this.killed.add(killedPid);
                return { steps, errors: [{ message: `\`pulumi ${run.command}\` was killed.` }] };
            }
            const kinds = kindsIn(reportFile);
            const errors = diagnostics.map((it) => ({ ...it, ...kinds.findLast(({ urn }) => urn === it.urn) }));
            // The engine shows the failure of a diff under no resource.
            const unshown = kinds.filter(({ urn }) => !errors.some((it) => it.urn === urn));
            if (errors.length === 0) errors.push(await this.errorIn(printed, run.command));
            const message = errors.flatMap((it) => (it.kind ? [] : it.message)).join("\n");
            return { steps, errors: [...errors, ...unshown.map((it) => ({ ...it, message }))] };
        });
    }

    edit(change: (resources: Resource[]) => Resource[]): Promise<RunError[]> {
        return inFolder(async (folder) => {
            const state = await this.json<{ deployment: { resources?: Resource[] } }>(["stack", "export"]);
            state.deployment.resources = change(state.deployment.resources ?? []);
            writeFileSync(join(folder, "state.json"), JSON.stringify(state));
            return (await this.short(["stack", "import", `--file=${join(folder, "state.json")}`])).errors;
        });
    }

    async succeededAt(timesMs: number[]): Promise<boolean[]> {
        const args = ["stack", "history", "--json", `--page-size=${HISTORY_LENGTH}`];
        const updates = await this.json<Update[]>(args).catch((): Update[] => []);
        // The history's times are cut to whole seconds.
        const covers = ({ startTime, endTime = "" }: Update, ms: number): boolean =>
            Date.parse(startTime) <= ms && ms < Date.parse(endTime) + 1000;
        return timesMs.map((ms) => {
            if (updates.length === HISTORY_LENGTH && updates.every((it) => Date.parse(it.startTime) > ms)) return true;
            const then = updates.filter((update) => covers(update, ms));
            return then.length > 0 && then.every(({ kind, result }) => kind === "update" && result === "succeeded");
        });
    }
}
