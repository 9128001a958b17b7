/** The actions of the worker's program, on many workers at once. Each gives every worker's answer. */
import { createReadStream, statSync } from "node:fs";
import type { Exchange } from "../ssh/connection";
import { fanOut } from "../ssh/fanOut";
import type { Line, SshTargets, Unreachable, WorkerSession } from "../ssh/session";
import { workerAlias, type Target } from "../ssh/targets";
import { unixText } from "../ssh/text";
import { parseReport, type Answer, type Attempt, type Refusal, type Report } from "./answer";
import { attemptName } from "./attempts";
import { OUTPUT_FILE_BYTES } from "./worker/output";
import { workerProgram, type Action, type Variables } from "./worker/program";
import { SCRIPT_PRELUDE } from "./worker/supervisor";

/** How long a run may take to end after SIGTERM, before SIGKILL. */
const STOP_GRACE_SECONDS = 30;
/** For this long after a worker's boot, a script waits for the node's startup script. */
const BOOT_SECONDS = 15 * 60;
const TURN_CHECK_MS = 250;

export interface Run {
    /** The same for all runs of a command. A worker has one run of a command at a time. It holds only letters and digits. */
    command: string;
    id: string;
    script: string;
    env: (target: Target) => Record<string, string>;
    /** The archive to unpack first. Without its `path`, the workers must have it already. */
    archive?: { name: string; path?: string };
    detach?: boolean;
    /** A start does not wait for the end of a script that is not detached either. */
    isLeftRunning?: boolean;
    limits?: { stopGraceSeconds?: number; outputFileBytes?: number; bootSeconds?: number };
}

export type Progress = (event: "booting" | "started", target: Target) => void;

/** Workers may share a home folder, so each has a record of its own. */
export const recordName = (command: string, target: Target): string => `${command}.${workerAlias(target)}`;

/** With earlier answers, a worker acts only if its record has not changed since. */
const versionIn = (seen: Answer[] | undefined, { index }: Target): string | undefined =>
    seen?.flatMap((answer) => (answer.target.index === index && answer.state === "reported" ? answer.version : []))[0];

export interface Request extends Pick<Exchange, "upload" | "onData"> {
    action: Action;
    variables: Variables;
    /** Gets every reply. */
    onReply?: (word: string, text: string, line: Line) => void | Promise<void>;
}

export type RequestPart = Pick<Request, "variables" | "onReply" | "onData">;

export const withPart = (request: Request, part: RequestPart | undefined): Request => ({
    ...request,
    variables: { ...request.variables, ...part?.variables },
    onData: part?.onData,
    async onReply(...reply) {
        await request.onReply?.(...reply);
        await part?.onReply?.(...reply);
    },
});

/** Sends a request until the worker answers. Each try makes it anew, so that it can go on where the last one ended. */
export async function askWorker(
    session: WorkerSession,
    nextRequest: () => Request,
): Promise<Report | Refusal | Unreachable> {
    for (;;) {
        const { action, variables, upload, onData, onReply } = nextRequest();
        let answer: Report | Refusal | undefined;
        let turnCheck: NodeJS.Timeout | undefined;
        let hasMadeRoom = false;
        const exchangeFor = (line: Line): Exchange => ({
            program: workerProgram(action, variables),
            upload,
            onData,
            async onReply(word, text) {
                await onReply?.(word, text, line);
                if (word === "booting" || word === "started") session.resetPatience();
                // A connection that only waits makes room for others, so scripts that wait for each other all start.
                if (word === "started" && !variables.is_left_running)
                    turnCheck = setInterval(() => (hasMadeRoom ||= line.isOver()) && line.hangUp(), TURN_CHECK_MS);
                if (word === "report") answer = parseReport(text);
                if (word === "refused") answer = { state: "refused", reason: text.trim() };
                return answer !== undefined || word === "booting";
            },
        });
        const trouble = await session.connect(exchangeFor, action === "await").finally(() => clearInterval(turnCheck));
        if (answer) return answer;
        if (hasMadeRoom) continue;
        const unreachable = trouble ? await session.waitOrFail(trouble) : await session.pause();
        if (unreachable) return unreachable;
    }
}

const attemptVariables = (run: Run, attempt: Attempt, target: Target): Variables => ({
    name: recordName(run.command, target),
    id: attempt.runId,
    attempt: attempt.number,
    restarts: attempt.restarts,
    grace: run.limits?.stopGraceSeconds ?? STOP_GRACE_SECONDS,
});

function prepareRequest(run: Run, attempt: Attempt, target: Target, onProgress?: Progress): Request {
    const path = run.archive?.path;
    return {
        action: "prepare",
        variables: {
            ...attemptVariables(run, attempt, target),
            script: unixText(run.script),
            archive: run.archive?.name,
            archive_bytes: path ? statSync(path).size : 0,
            boot_seconds: run.limits?.bootSeconds ?? BOOT_SECONDS,
        },
        upload: path ? () => createReadStream(path) : undefined,
        onReply(word) {
            if (word === "booting" || word === "started") onProgress?.(word, target);
        },
    };
}

/** Sends the files and has bash parse the script, on each worker that has not started the attempt. */
export const prepareOnWorkers = (
    workers: SshTargets,
    run: Run,
    attempt: Attempt,
    onProgress?: Progress,
): Promise<Answer[]> =>
    fanOut(workers, (session) => askWorker(session, () => prepareRequest(run, attempt, session.target, onProgress)));

/** Ends whatever the command runs, unless it is this attempt. */
export const makeWayOnWorkers = (workers: SshTargets, run: Run, attempt: Attempt, seen?: Answer[]): Promise<Answer[]> =>
    fanOut(workers, (session) => {
        const variables = { ...attemptVariables(run, attempt, session.target), seen: versionIn(seen, session.target) };
        return askWorker(session, () => ({ action: "makeWay", variables }));
    });

export interface StartOptions {
    seen?: Answer[];
    onProgress?: Progress;
    /** Gets each worker's answer as it comes. */
    onAnswer?: (answer: Answer) => void;
    /** From `outputRequests`. The output of a script that is waited for then comes at its end, on the same connection. */
    outputOf?: (target: Target) => () => RequestPart;
}

/**
 * Starts the attempt on every worker that has not started it, and waits for its end unless it is detached. The script
 * runs apart from the connection, so a dropped connection is simply made again.
 */
export function startOnWorkers(
    workers: SshTargets,
    run: Run,
    attempt: Attempt,
    options: StartOptions = {},
): Promise<Answer[]> {
    return fanOut(workers, async (session) => {
        const { target } = session;
        const isLeftRunning = run.detach || run.isLeftRunning;
        let hasStarted = false;
        const onProgress: Progress = (event) => {
            hasStarted ||= event === "started";
            options.onProgress?.(event, target);
        };
        function nextRequest(): Request {
            if (hasStarted && !isLeftRunning)
                return { action: "await", variables: attemptVariables(run, attempt, target) };
            const prepare = prepareRequest(run, attempt, target, onProgress);
            const env = { ...run.env(target), PULUMI_TPU_ATTEMPT: attemptName(attempt) };
            const variables = {
                ...prepare.variables,
                seen: versionIn(options.seen, target),
                prelude: SCRIPT_PRELUDE,
                variables: Object.entries(env).map(([name, value]) => `${name}=${value}`),
                detach: run.detach,
                is_left_running: isLeftRunning,
                output_bytes: run.limits?.outputFileBytes ?? OUTPUT_FILE_BYTES,
            };
            return { ...prepare, action: "start", variables };
        }
        const nextPart = options.outputOf?.(target);
        const answer = await askWorker(session, () => withPart(nextRequest(), nextPart?.()));
        options.onAnswer?.({ ...answer, target });
        return answer;
    });
}

/** Ends whatever the command runs, with all of its processes. A worker that has no record gets one of a stopped run `id`. */
export const stopOnWorkers = (
    workers: SshTargets,
    { command, id, limits }: Pick<Run, "command" | "id" | "limits">,
): Promise<Answer[]> =>
    fanOut(workers, (session) => {
        const grace = limits?.stopGraceSeconds ?? STOP_GRACE_SECONDS;
        return askWorker(session, () => ({
            action: "stop",
            variables: { name: recordName(command, session.target), id, grace },
        }));
    });

export const reportsOfWorkers = (workers: SshTargets, command: string): Promise<Answer[]> =>
    fanOut(workers, (session) =>
        askWorker(session, () => ({ action: "report", variables: { name: recordName(command, session.target) } })),
    );
