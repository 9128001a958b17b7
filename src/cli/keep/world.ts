/** All that `keep` touches outside itself. */
import type { FailureKind } from "../../client/failure";
import type { TpuReport } from "../../provider/request/report/inspect";
import type { Props } from "../../schema/props";
import type { Resource as Stored } from "../../stack/graph";

export interface Resource extends Stored {
    /** When Pulumi last created or changed it. */
    modified?: string;
    resourceHooks?: Record<string, string[]>;
    replaceWith?: string[];
}

export interface Snapshot {
    resources: Resource[];
    /** The steps that are under way, or were when their run was killed. */
    pending: { resource: { urn: string } }[];
}

/** A step of Pulumi's. Its secrets are hidden. */
export interface Step {
    /** Such as `"same"`, `"update"` or `"create-replacement"`. */
    op: string;
    urn: string;
    type: string;
    old?: { inputs?: Props } | null;
    new?: { inputs?: Props; custom?: boolean } | null;
}

/** How a run is ended early, from the gentlest way to the hardest. */
export interface Brakes {
    /** Ends this library's waits. Requests keep their place, and other resources' steps go on. */
    makeWay: AbortSignal;
    /** As one Ctrl-C, too: Pulumi starts no further step. */
    cancel: AbortSignal;
    /** As a second Ctrl-C: Pulumi leaves the steps that are running. */
    force: AbortSignal;
}

export interface Run extends Brakes {
    command: "preview" | "up" | "refresh" | "destroy";
    /** Never empty: with no target, Pulumi would take the whole stack. */
    targets: string[];
    withDependents?: boolean;
    replace?: string[];
    runProgram?: boolean;
    /** Lets a claim delete a request of its own that the state lacks. */
    deleteUntracked?: boolean;
    onStep?: (step: Step, moment: "started" | "done" | "failed") => void;
}

export interface RunError {
    urn?: string;
    /** The provider reports it for its own resources. Nothing is known of any other error. */
    kind?: FailureKind | "locked";
    message: string;
}

export interface RunResult {
    steps: Step[];
    /** Empty if the command succeeded. */
    errors: RunError[];
}

export interface Stack {
    /** The engine's version, such as 3125 for 3.125. */
    engine: number;
    /** With secrets in plain text. It takes no lock. */
    read(): Promise<Snapshot>;
    run(run: Run): Promise<RunResult>;
    /** Changes the state's resources. Their secrets stay encrypted. */
    edit(change: (resources: Resource[]) => Resource[]): Promise<RunError[]>;
    /** For each time: whether an `up` that succeeded was running then. False if the history does not say. */
    succeededAt(timesMs: number[]): Promise<boolean[]>;
}

/** A detached Command's last run, on all of its workers together. `"lost"` is a run that a reboot has ended. */
export interface JobReport {
    state: "running" | "succeeded" | "failed" | "lost" | "unknown";
    text: string;
}

export type EventName =
    | "started"
    | "lost"
    | "queued"
    | "recovered"
    | "unhealthy"
    | "maintenance"
    | "retrying"
    | "gave-up"
    | "done"
    | "destroyed"
    | "ended";

export interface World {
    stack: Stack;
    /** Rejects with a `Failure` if Google cannot be read. */
    inspect(outputs: Props, fresh?: boolean): Promise<TpuReport>;
    inspectJob(command: Resource): Promise<JobReport>;
    isArchiveLost(command: Resource): Promise<boolean>;
    /** Goes to the log and to the hook. */
    emit(event: EventName, message: string, tpu?: string): void;
    /** Goes to the log alone. */
    note(message: string): void;
    pollScale: number;
}
