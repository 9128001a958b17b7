/** All that `keep` touches outside itself, but for the workers. */
import type { Context } from "../../provider/context";
import type { Write } from "../../schema/keep";
import type { Mask } from "../../schema/masking";
import type { Props } from "../../schema/props";
import type { Resource } from "../../stack/graph";

export interface Snapshot {
    /** With secrets in plain text. */
    resources: Resource[];
    /** The steps that are under way, or were when their run was killed. */
    pending: { type: string; resource: { urn: string } }[];
}

/** A step of Pulumi's. Its secrets are hidden. */
export interface EngineStep {
    /** Such as `"same"`, `"update"` or `"create-replacement"`. */
    op: string;
    urn: string;
    type: string;
    old?: { inputs?: Props; outputs?: Props } | null;
    new?: { inputs?: Props; outputs?: Props } | null;
}

export interface EngineRun {
    command: "preview" | "up" | "destroy";
    /** Never empty: with no target, Pulumi would take the whole stack. */
    targets: string[];
    withDependents?: boolean;
    replace?: string[];
    runProgram?: boolean;
    /** Lets a claim delete a request of its own that the state lacks. */
    deleteUntracked?: boolean;
    /** For a preview: outputs by URN, which the program is given in place of the state's. */
    earlierOutputs?: Record<string, Props>;
    /** As one Ctrl-C: Pulumi starts no further step. */
    cancel: AbortSignal;
    /** As a second Ctrl-C: Pulumi leaves the steps that are running. */
    force: AbortSignal;
}

/** Someone else holds the stack's lock. */
export class LockedError extends Error {}

export interface Engine {
    /** Such as 3125 for 3.125. */
    version: number;
    /** It takes no lock. */
    read(): Promise<Snapshot>;
    /**
     * Holds the stack's lock while `work` runs, and then stores what it gives, by URN. `work`'s signal aborts if the lock is
     * lost. It rejects if nothing was stored.
     */
    lendLock(targets: Resource[], work: (lockLost: AbortSignal) => Promise<Map<string, Write>>): Promise<void>;
    /** Gives each resource's last step. It rejects if the run fails. */
    run(run: EngineRun): Promise<EngineStep[]>;
    /** When the user's last `up` started, if it failed. */
    failedUpTime(): Promise<string | undefined>;
}

export type EventName =
    | "started"
    | "lost"
    | "queued"
    | "recovered"
    | "unhealthy"
    | "maintenance"
    | "retrying"
    | "failed"
    | "restarted"
    | "gave-up"
    | "done"
    | "destroyed"
    | "ended";

export interface World {
    engine: Engine;
    /** For the provider's steps on the resource with these outputs. */
    contextFor(outputs: Props): Context;
    /** Opens the stack's environments anew, as the tokens in them expire. */
    renewLogin(): Promise<void>;
    /** Hides the stack's secrets. */
    mask: Mask;
    /** The folder that has `Pulumi.yaml`. */
    projectFolder: string;
    /** What the command line calls a resource. */
    nameOf: (urn: string) => string;
    /** Goes to the log and to the hook. */
    emit(event: EventName, message: string, tpu?: string): void;
    /** Goes to the log alone. */
    note(message: string): void;
    pollScale: number;
}

export const namesOf = ({ nameOf }: World, urns: string[]): string => urns.map((urn) => nameOf(urn)).join(", ");
