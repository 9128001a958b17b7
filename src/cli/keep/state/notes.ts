/** What `keep` stores beside a TPU's outputs. An update of the TPU drops it, as that `up` renews the dependents itself. */
import { createHash } from "node:crypto";
import type { Props } from "../../../schema/props";

/** The outputs of a TPU and its Commands, by URN, as they were until `untilMs`. */
export interface EarlierOutputs {
    untilMs: number;
    outputs: Record<string, Props>;
    /** From `storedPatterns`, for the outputs that a preview cannot show. */
    patterns: string[];
}

export interface KeepNotes {
    /** New with each write. */
    write?: string;
    /** What dependents that need the program may have been applied with, oldest first. Empty once all have been renewed. */
    earlier?: EarlierOutputs[];
    /** The start time of a failed `up` whose missing dependents have been created since. */
    completedUp?: string;
}

export const notesIn = (outputs: Props | undefined): KeepNotes => outputs?.__keep ?? {};

const hashes = new WeakMap<Props, string>();

/** It changes when anyone stores another state for the TPU. Every round asks for it. */
export function stateVersion(outputs: Props): string {
    const version =
        notesIn(outputs).write ??
        hashes.get(outputs) ??
        createHash("sha256").update(JSON.stringify(outputs)).digest("hex");
    hashes.set(outputs, version);
    return version;
}
