/** All that `keep` touches outside itself. */
import type { StepEventMetadata } from "@pulumi/pulumi/automation";
import type { Resource } from "./graph";
import type { Watch } from "./watch";

/** As the reason of a stop, it means that Pulumi has been told already: a terminal signals the whole process group. */
export const SIGINT = "SIGINT";

export type Step = Pick<StepEventMetadata, "op" | "urn" | "type"> & {
    old?: { inputs?: Record<string, unknown> };
    new?: { inputs?: Record<string, unknown> };
};

export interface Run {
    targets: string[];
    withDependents?: boolean;
    /** Ends the TPUs' waits, which keep their place, and cancels the run. */
    stop: AbortSignal;
    /** Ends the TPUs' waits alone: commands that are running go on to their end. */
    endWaits?: AbortSignal;
    onDone?: (step: Step) => void;
}

/** A Pulumi command that failed, with each of its errors. */
export class RunFailure extends Error {
    constructor(
        readonly reasons: string[],
        readonly locked = false,
    ) {
        super(reasons.join("\n"));
    }
}

export interface Stack {
    /** The state, with secrets in plain text. It takes no lock. */
    resources(): Promise<Resource[]>;
    /** Changes the state in place. Its secrets stay encrypted. */
    editState(edit: (resources: Resource[]) => void): Promise<void>;
    preview(run: Run): Promise<Step[]>;
    up(run: Run): Promise<unknown>;
    destroy(run: Run): Promise<unknown>;
}

export interface World {
    stack: Stack;
    watch: Pick<Watch, "look">;
    /** Ends early, and well, once the signal is aborted. */
    sleep(ms: number, signal: AbortSignal): Promise<void>;
    log(text: string): void;
}
