/** What one step of a Command works with. */
import type { ProgramFacts } from "../../schema/contract";
import type { Mask } from "../../schema/masking";
import type { Resource } from "../../stack/graph";
import type { Context, Host } from "../context";

export interface CommandHost extends Host {
    /** The texts to hide for all of the stack's secrets. Undefined if the stack cannot be decrypted. */
    readSecrets?(program: ProgramFacts): Promise<string[] | undefined>;
}

/** A detached run that this run of Pulumi has started. */
export interface StartedJob {
    tpuName: string;
    startedMs: number;
    /** `sharedAliases` are the workers on which the run of a removed Command went on beside the job. */
    restartIfHindered(removedUrn: string, sharedAliases: string[]): Promise<void>;
}

export interface CommandContext extends Context {
    /** The URNs of the TPUs and Commands that the program has declared so far. A destroy and a refresh declare none. */
    declared: ReadonlySet<string>;
    /** The URNs of the Commands whose runs have been taken over by renamed ones. */
    takenOver: Set<string>;
    startedJobs: StartedJob[];
    /** The stack's resources as they are now, with secrets encrypted. There are none if the stack cannot be read. */
    readResources(): Promise<Resource[]>;
    /** A script may print any secret of the stack, and not only its own. */
    readOutputMask(): Promise<Mask>;
    /** The same, for what is kept on disk. It rejects if the stack cannot be decrypted. */
    readWholeMask(): Promise<Mask>;
    /** The URN of the Command that fetches into each local folder, as far as the program has declared them. */
    fetchers: Map<string, string>;
}
