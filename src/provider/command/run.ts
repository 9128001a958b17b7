/** One run of a Command on its workers: progress, the ways in which it can be cut short, and what it reports. */
import throttle from "lodash/throttle";
import truncate from "lodash/truncate";
import { Failure } from "../../client/failure";
import type { CommandValues } from "../../schema/command";
import type { Reach } from "../../ssh/fanOut";
import { describe, isFailure, summarize } from "../../job/report";
import { runOnWorkers } from "../../job/runs";
import type { Progress, Result, Run } from "../../job/runs";
import { targetsOf } from "../../ssh/targets";
import type { Context } from "../context";
import { observeAgain } from "../request/survey/observe";
import { formatWait, poll, progressReporter } from "../poll";
import { reachOf, slicesOf } from "./workers";
import { slicesHash } from "./state";
import type { CommandState } from "./state";
import { isDead } from "../request/survey/readiness";
import type { Observation } from "../request/survey/readiness";
import { valueMasker } from "../../schema/secrets";
import { queueLimitMs } from "../request/plan/settings";

/** The message is stored with the partial state. What does not fit is logged. */
const MAX_MESSAGE_BYTES = 900;
const MAX_LOGGED_GROUPS = 64;
const AGAIN = "The next `pulumi up` runs the command again.";
const GOES_ON = "Scripts that have started keep running, and the next `pulumi up` goes on with them.";

export interface Ending {
    state: CommandState["state"];
    /** Whom the workers let in. */
    user?: string;
    failure?: Failure;
}

export const tpuLost = (): Failure =>
    new Failure("unavailable", "The TPU was lost. `pulumi up` gets a new one, and runs the command on it.");

function failureOf(context: Context, args: CommandValues, failed: Result[], count: number): Failure {
    const maskEnv = valueMasker(Object.values(args.env ?? {}));
    const groups = describe(failed, (text) => context.mask(maskEnv(text)));
    const isUnreached = failed.every(({ state }) => state === "unreachable" || state === "lost");
    const lead = `The command failed on ${failed.length} of ${count} workers.`;
    const hint = isUnreached && context.config.emulatorHost ? ["The emulator runs no workers of its own."] : [];
    const messageOf = (lines: string[]): string => [lead, ...lines, ...hint, AGAIN].join("\n");
    let message = messageOf(groups);
    if (Buffer.byteLength(JSON.stringify(message)) > MAX_MESSAGE_BYTES) {
        for (const group of groups.slice(0, MAX_LOGGED_GROUPS)) context.say("warning", group);
        message = messageOf([truncate(summarize(failed).join("\n"), { length: MAX_MESSAGE_BYTES - 300 })]);
    }
    return new Failure(isUnreached ? "unavailable" : "invalid", context.mask(message));
}

/** A worker that is gone would be tried for five minutes, while the replacement could be in the queue. */
async function watchTpu(context: Context, first: Observation, onRound: () => void): Promise<boolean> {
    let seen = first;
    const isLost = (): boolean => isDead(seen) || slicesHash(slicesOf(seen)) !== slicesHash(slicesOf(first));
    const round = async (limited: Context): Promise<void> => {
        onRound();
        // As JSON: the start of gRPC would hold up every connection to a worker.
        seen = await observeAgain(limited, seen, { whole: true });
    };
    const verdict = () => ({ done: isLost(), slowestMs: 12_000, deadlineMs: Infinity }) as const;
    // The script can do without Google, so a read that fails ends only the watch.
    await poll(context, round, verdict).catch(() => undefined);
    return isLost();
}

function progressText({ started, ended }: Progress, count: number, detach = false): string {
    return started < count || detach
        ? `Started on ${started} of ${count} workers`
        : `Ended on ${ended} of ${count} workers`;
}

export async function runCommand(
    context: Context,
    args: CommandValues,
    seen: Observation,
    { user, ...run }: Pick<Run, "command" | "id" | "archive"> & { user?: string },
): Promise<Ending> {
    const reach: Reach = reachOf(context, seen, { ...args, ssh: { user, ...args.ssh } });
    const count = reach.targets.length;
    const addresses = targetsOf(slicesOf(seen)).map(({ internalIp }) => internalIp);
    const shared = { ...args.env, PULUMI_TPU_WORKERS: addresses.join(",") };
    const env: Run["env"] = ({ index, sliceIndex }) => ({
        ...shared,
        PULUMI_TPU_WORKER: String(index),
        PULUMI_TPU_SLICE: String(sliceIndex),
    });

    const over = new AbortController();
    const cutShort = (state: Ending["state"], failure: Failure): void => over.abort({ state, failure });
    const onStop = (): void => cutShort("interrupted", new Failure("stopped", `The wait was stopped. ${GOES_ON}`));
    const limitMs = queueLimitMs(context.program);
    const timeout = (): Failure =>
        new Failure("timeout", `The command has not ended after ${formatWait(limitMs ?? 0)}. ${GOES_ON}`);
    const timer = limitMs && setTimeout(() => cutShort("interrupted", timeout()), Math.min(limitMs, 2 ** 31 - 1));
    context.stop.addEventListener("abort", onStop);
    if (context.stop.aborted) onStop();

    let progress: Progress = { started: 0, ended: 0 };
    const reporter = progressReporter(context);
    const report = (): void => reporter(progressText(progress, count, args.detach));
    // Where every report is a line, one for each worker would be too many.
    const reportSoon = throttle(report, 1000);
    const watcher = { ...context, stop: over.signal, api: context.api.limited({ signal: over.signal }) };
    const watching = watchTpu(watcher, seen, reportSoon).then((isLost) => isLost && cutShort("failed", tpuLost()));
    try {
        const results = await runOnWorkers(
            { ...reach, signal: over.signal },
            { ...run, script: args.run ?? "", env, detach: args.detach },
            (now) => {
                progress = now;
                reportSoon();
            },
        );
        const loggedIn = results.find((result) => result.user)?.user ?? user;
        const failed = results.filter(isFailure);
        if (failed.length === 0) return { user: loggedIn, state: args.detach ? "started" : "succeeded" };
        if (over.signal.aborted) return { user: loggedIn, ...(over.signal.reason as Ending) };
        return { user: loggedIn, state: "failed", failure: failureOf(context, args, failed, count) };
    } finally {
        over.abort();
        clearTimeout(timer);
        context.stop.removeEventListener("abort", onStop);
        await watching;
        reportSoon.flush();
    }
}
