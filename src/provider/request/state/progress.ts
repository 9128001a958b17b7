/**
 * How far the present wait has got. It is plain JSON, and part of the state that a step returns. Losing it is safe: the
 * next step then searches afresh, and repeats a call or two. `up` starts without it and stores none.
 */
import type { FailureKind } from "../../../client/failure";
import type { Quota } from "../../../client/status";
import type { Defaults } from "../plan/plan";

/** A failure as data. Its message is whole, and holds no secret. */
export interface Fault {
    kind: FailureKind;
    message: string;
    /** The quota that a failure of the kind "quota" names. */
    quota?: Quota;
}

/** The latest create call under a name. */
export interface Submission {
    /** Sent again with a retry, so that Google makes one request of both calls. */
    requestId?: string;
    firstSentMs: number;
    sentMs: number;
    /** How often the name has been read since. */
    looks: number;
    /** The create's operation, until it is seen to have ended. */
    operation?: string;
    refusal?: Fault;
    /** This try or an earlier one was refused while the name was free. Google may have made a request all the same. */
    mayHaveLeftRequest?: boolean;
    /** An earlier call got no answer. */
    mayHaveArrived?: boolean;
    /** Of the request that showed straight after the call. */
    createTime?: string;
}

/** The latest delete call under a name. */
export interface Deletion {
    /** The request's state when the call was sent. */
    state: string;
    sentMs: number;
    operation?: string;
    /** The refusals in that state, the latest last. */
    refusals: (Fault & { mayPass: boolean })[];
}

/** What this wait has seen and done under one name. */
export interface Attempt {
    submission?: Submission;
    /** The request's state in words, and when that last changed. Absent until the request is seen. */
    seen?: { condition: string; sinceMs: number };
    /** When the request was first seen granted. */
    grantedMs?: number;
    /** What was already true of a TPU that has run, and is not waited out again. */
    tolerated?: { workers: number; unusable: boolean };
    /** This wait has adopted the request. */
    isAdopted?: boolean;
    /** How many reads in a row were refused for a reason that is no outage. */
    denials?: number;
    /** Why the name is out of the race. */
    failure?: Fault;
    /** Since when the request is to be cancelled. */
    unwantedMs?: number;
    deletion?: Deletion;
    /** When an outage last kept a delete from being sent. */
    unsentMs?: number;
}

/** The patches of the nodes. Each key is a node's name and id, as a slice that is swapped needs a patch of its own. */
export interface Patching {
    startMs: number;
    operations: Record<string, string>;
    patched: string[];
    failedTries: Record<string, number>;
}

/** Which of Pulumi's calls is waiting. `"sweep"` is the claim's delete. Only these waits have time limits. */
export type Purpose = "create" | "update" | "delete" | "sweep";

export interface Progress {
    purpose?: Purpose;
    /** When the wait for a TPU began. */
    startMs: number;
    /** When something was last submitted, cancelled or patched. Looks are frequent just after that. */
    actedMs: number;
    /** The resource's claim. After a rename or a move of the state, the stored claim follows. */
    claimIds: [string, ...string[]];
    /** What the plans take where the arguments are silent. */
    defaults: Defaults;
    attempts: Record<string, Attempt>;
    patching?: Patching;
    /** The stored state still says that the TPU has run. After a kill, a request from this wait would pass for a stranger's. */
    mayNotSubmit?: boolean;
    /** The wait has run out for this reason, and its requests are being cancelled. */
    timeout?: Fault;
}
