/** A Command's inputs and stored state, and whether it must run. */
import { createHash, randomUUID, scryptSync } from "node:crypto";
import pick from "lodash/pick";
import { z } from "zod";
import type { Identity } from "../../client/credentials";
import { END_VERDICTS } from "../../job/verdict";
import { commandSchema, commandStates, sshSchema } from "../../schema/command";
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/props";
import { isKnown, leaves, plain } from "../../schema/json";
import { argumentsOf } from "../../schema/schema";
import { bytesOf, roomForState } from "../trailer";

const runSchema = z.object({
    id: z.string(),
    /** Of all that decides what the run does. */
    digest: z.string(),
    /** The request that it ran on, and a hash of the ids of its nodes. */
    tpu: z.object({ name: z.string(), createTime: z.string(), slices: z.string() }),
    detached: z.boolean(),
    /** The user that gcloud logged in as, in whose home folder the run's record is. */
    user: z.string().optional(),
    /** The run came with a new secret, and its update failed. Pulumi then keeps the old inputs, so no mask knows that secret. */
    hasUnstoredSecret: z.boolean().optional(),
});

const filesSchema = z.object({
    /** Of the files' contents. */
    hash: z.string(),
    /** The archive's name, unless it is of format 1. */
    archive: z.string().optional(),
    /** The program's folder, as seen from the project's. */
    folder: z.string(),
});

const finalSchema = z.object({
    runId: z.string(),
    verdict: z.enum(END_VERDICTS),
    endedMs: z.number(),
    /** How each worker ended, with none of the output. */
    text: z.string(),
});

/** It is read leniently, so that `destroy` works on whatever another release wrote. */
const storedSchema = z.object({
    state: commandStates.catch("failed"),
    detach: z.boolean().catch(false),
    copy: z.record(z.string(), z.string()).optional().catch(undefined),
    fetch: z.record(z.string(), z.string()).optional().catch(undefined),
    /** Where the local paths of `fetch` start, as seen from the project's folder. */
    __folder: z.string().optional().catch(undefined),
    workers: z.array(z.int()).optional().catch(undefined),
    ssh: sshSchema.optional().catch(undefined),
    maxRestarts: z.int().optional().catch(undefined),
    stallTimeout: z.string().optional().catch(undefined),
    /** Names the command's folder on a worker. It outlives a rename. */
    __command: z.string().catch(""),
    /** Whom Google is read as. */
    __program: z
        .object({ urn: z.string(), organization: z.string().optional(), identity: z.custom<Identity>().optional() })
        .optional()
        .catch(undefined),
    /** The last run that may have started. */
    __run: runSchema.optional().catch(undefined),
    /** Written by `keep`, once the TPU has outlived the run's end. */
    __final: finalSchema.optional().catch(undefined),
    __files: filesSchema.optional().catch(undefined),
    /** The arguments for which a partial state had no room. */
    __omitted: z.array(z.string()).optional().catch(undefined),
});

export type CommandRun = z.output<typeof runSchema>;
export type SentFiles = z.output<typeof filesSchema>;
export type CommandState = z.output<typeof storedSchema>;

/** A stack's state has the inputs too, which hold what a partial state had no room for. */
export function openCommand(outputs: Props, inputs: Props = {}): CommandState {
    const { __omitted, ...state } = storedSchema.parse(outputs);
    if (!__omitted) return state;
    const given = pick(inputs, __omitted);
    return storedSchema.parse({ ...state, ...given, __omitted: __omitted.filter((key) => !(key in given)) });
}

/** A final verdict counts only for the run that it is about. */
export const finalVerdictOf = ({ __final, __run }: CommandState): CommandState["__final"] =>
    __final?.runId === __run?.id ? __final : undefined;

export const saveCommand = (state: CommandState): Props => plain({ ...state, runId: state.__run?.id ?? "" });

/** The stored form, without as many of the large arguments as it takes to fit. `more` is stored beside it. */
export function savePartialCommand(state: CommandState, more: Props): Props {
    const saved: Props = { ...saveCommand(state), ...more };
    const omitted: string[] = [];
    // A delete needs `ssh` most, and can do without `copy`.
    for (const key of ["copy", "fetch", "workers", "ssh"].filter((key) => saved[key])) {
        if (bytesOf(saved) <= roomForState()) break;
        delete saved[key];
        saved.__omitted = omitted;
        omitted.push(key);
    }
    return saved;
}

/** Undefined while any argument is unknown. */
export function openCommandArgs(inputs: Props): CommandValues | undefined {
    const args = argumentsOf(inputs);
    return isKnown(args) ? plain(commandSchema.parse(args)) : undefined;
}

const shortHash = (value: unknown): string =>
    createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** It follows from the URN, so that the `up` after a killed one finds what that started. */
export const commandKey = (urn: string): string => shortHash(urn);

/** A replaced or repaired slice has a new id. */
export const slicesHash = (slices: { id: string }[]): string => shortHash(slices.map(({ id }) => id));

/** The digest is in plain state and covers secrets, so it is salted, and slow to guess at. */
export function digestOf(args: CommandValues, filesHash: string | undefined, key: string): string {
    const { run, env, workers, detach = false, triggers, ssh } = args;
    const facts = leaves(plain({ run, env, workers, detach, triggers, filesHash, user: ssh?.user }));
    const text = facts.map((fact) => JSON.stringify(fact)).sort();
    return scryptSync(text.join("\n"), key, 16).toString("hex");
}

type Wanted = Pick<CommandRun, "digest" | "tpu" | "detached">;

export const isSameTpu = (run: CommandRun | undefined, { name, slices }: CommandRun["tpu"]): boolean =>
    run?.tpu.name === name && run.tpu.slices === slices;

const isSameRun = (run: CommandRun | undefined, wanted: Wanted): run is CommandRun =>
    run?.digest === wanted.digest && isSameTpu(run, wanted.tpu);

/** For a command whose arguments and TPU are those of its last run: why that run does not do. */
const REASONS_TO_RUN: Record<CommandState["state"], string | undefined> = {
    started: undefined,
    succeeded: undefined,
    waiting: "the TPU has workers now",
    failed: "the last run failed",
    interrupted: "the last `up` was interrupted",
    lost: "a worker has lost the last run",
};

/** Undefined if the last run is the one that is wanted. */
export function reasonToRun({ state, __run: last }: CommandState, wanted: Wanted): string | undefined {
    if (!last) return REASONS_TO_RUN.waiting;
    if (!isSameTpu(last, wanted.tpu)) return "the TPU is new, or a slice was repaired";
    return isSameRun(last, wanted) ? REASONS_TO_RUN[state] : "its arguments or its files changed";
}

/**
 * A worker starts a run only once. So an interrupted run keeps its id, and a detached one gets an id that the `up` after
 * a killed one arrives at too. Any other script may have ended long ago with nobody to see it, and runs again.
 */
export function nextRunId({ state, __run: last }: CommandState, wanted: Wanted): string {
    if (state === "interrupted" && isSameRun(last, wanted)) return last.id;
    return shortHash(wanted.detached ? [last?.id, wanted.digest, wanted.tpu.slices] : randomUUID());
}

/** Whether processes of the last run may still be at work. */
export const mayBeRunning = ({ state, __run: last }: CommandState): boolean =>
    last !== undefined && (last.detached || state !== "succeeded");
