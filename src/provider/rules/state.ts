/** A queued resource's outputs in the stack's state: its inputs as they were given, its status, and our notes. */
import omit from "lodash/omit";
import pick from "lodash/pick";
import { readConfig } from "../../client/config";
import { idOf } from "../../client/names";
import type { ClaimFacts, Props } from "../../schema/contract";
import { plain } from "../../schema/json";
import type { RequestStatus } from "../../schema/outputs";

/** Raise it, with a migration in `openState`, for any change that an older release would misread. */
export const STATE_VERSION = 1;

/** A request in the state. Without `createTime`, its submission was never answered. */
export interface Held {
    name: string;
    createTime?: string;
}

export interface Notes {
    /** It was seen with all of its addresses. */
    ran?: boolean;
    adopted?: boolean;
    /** The service showed the claim's label on the request, so one that lacks it is someone else's. */
    labelled?: boolean;
    /** A replacement failed before it had a request. */
    empty?: boolean;
    /** In-place entries that the nodes may not hold yet. */
    pending?: string[];
    /** The other requests of a race that has not been cleared up. */
    rivals?: Held[];
    /** Locations that could not be searched for requests of an interrupted run. */
    unswept?: string[];
}

export interface Stored {
    inputs: Props;
    claimId: string;
    status: RequestStatus;
    notes: Notes;
}

/** Outputs that hide an input of the same name. */
const RESOLVED_KEYS = ["project", "zone", "queuedResourceId"];
const STATUS_KEYS = [...RESOLVED_KEYS, "name", "state", "stateInitiator", "error", "createTime", "nodes", "workers"];

/** What every state of ours says of where it comes from. */
export const stamp = (): Props => ({ __version: STATE_VERSION, __emulated: readConfig().emulatorHost !== undefined });

export function checkStamp(outputs: Props): void {
    const version = Number(outputs.__version);
    if (!version)
        throw new Error("This resource's state was not written by pulumi-tpu. To take over a request, use `adopt`.");
    if (version > STATE_VERSION) {
        throw new Error(
            `This resource was saved in state format ${version}, and this pulumi-tpu reads up to ${STATE_VERSION}. Upgrade pulumi-tpu.`,
        );
    }
    // The emulator would say that the request is gone, and the stack would forget a TPU that is billed.
    if (!outputs.__emulated && readConfig().emulatorHost) {
        throw new Error(
            "This resource was made at Google, but TPU_EMULATOR_HOST is set. Unset it, or use another stack for the emulator.",
        );
    }
}

export function openState(outputs: Props): Stored {
    checkStamp(outputs);
    return {
        inputs: {
            ...omit(outputs, STATUS_KEYS, ...Object.keys(stamp()), "__declared", "__notes"),
            ...(outputs.__declared as Props),
        },
        claimId: (outputs.__claim as ClaimFacts).id,
        status: pick(outputs, STATUS_KEYS) as unknown as RequestStatus,
        notes: outputs.__notes as Notes,
    };
}

/** Inputs keep their own keys and shape: the engine marks an output secret only at the path of a secret input. */
export const toState = (inputs: Props, status: RequestStatus, notes: Notes): Props =>
    plain({ ...inputs, ...status, ...stamp(), __declared: pick(inputs, RESOLVED_KEYS), __notes: notes });

export const heldBy = ({ status: { name, createTime }, notes }: Stored): Held[] => [
    { name, createTime },
    ...(notes.rivals ?? []),
];

/** A step that failed with a request in hand. The engine records the state, so that the request is not forgotten. */
export class Unfinished extends Error {
    readonly id: string;

    constructor(
        message: string,
        readonly state: Props,
    ) {
        super(message);
        this.id = idOf(state.name as string);
    }
}
