/**
 * The codec between the engine's untyped JSON and typed inputs and state. It reads leniently, so that `destroy` works on
 * whatever an earlier or a later release wrote in the same format. The stored keys never change.
 */
import { inflateSync } from "node:zlib";
import omit from "lodash/omit";
import pick from "lodash/pick";
import type { Config } from "../../../client/config";
import { Failure } from "../../../client/failure";
import type { Quota } from "../../../client/status";
import type { ClaimFacts, ProgramFacts } from "../../../schema/contract";
import type { Props } from "../../../schema/props";
import { OUTPUT_KEYS } from "../../../schema/fields";
import { plain } from "../../../schema/json";
import type { RequestStatus } from "../../../schema/outputs";
import { readArgs, type Args } from "../../../schema/schema";
import { asSecret, isSecretText } from "../../../schema/secrets";
import type { Progress } from "./progress";

/**
 * Raise it for any change that an older release would misread. Format 2 added `__packed`. Format 3 added released
 * requests, the wait for quota and a wait's progress. Each only adds keys, so `openState` reads all three alike.
 */
export const STATE_VERSION = 3;

/** A queued resource's inputs. At a preview, any value in `props`, `program` and `claim` may be unknown. */
export interface Inputs {
    /** As the user spelled them. The engine keeps an output secret only at the path of a secret input. */
    props: Props;
    args: Args;
    /** The paths of the arguments that are left out of `args`, as this release cannot read them. */
    dropped: string[];
    program: ProgramFacts;
    claim: ClaimFacts;
}

/** A request that exists, or may. */
export interface RequestRecord {
    name: string;
    /** Empty if Google has shown none. */
    createTime: string;
    /** It was submitted, and no answer came. */
    unanswered?: boolean;
    /** It has been seen past the queue. */
    leftQueue?: boolean;
    /** The ids of some of its nodes, kept only while Google shows no `createTime`. */
    nodeIds?: string[];
    /** The request was given up, and stays on record only until it is gone. */
    released?: boolean;
}

/** What has been learnt of a resource's requests since their submission. */
export interface History {
    /** It was seen with all of its addresses. */
    ran: boolean;
    /** When it was adopted, or 0. */
    adoptedMs: number;
    /** It had no external addresses when it was adopted. */
    adoptedPrivate?: boolean;
    /** Which of `labels` and `metadata` its nodes have shown. A refresh sees drift only in those. */
    nodesShow: string[];
    /** The tokens of the claims that had it before. An early state of format 1 lacks them. */
    formerTokens?: string[];
    /** In-place entries that the nodes may not hold yet. */
    pendingEntries: string[];
    /** In-place entries that the program has taken out since the submission. A repaired slice may bring them back. */
    removedEntries?: string[];
    /** The startup script has changed since the submission, and no step has delivered the TPU yet. */
    needsReset?: boolean;
    /** The resource holds no request on purpose: it was released, or waits for quota. A refresh keeps it. */
    awaitsSubmission?: boolean;
    /** The quota for which the last submission was refused, under `onQuota: "wait"`. */
    quota?: Quota & { refusedMs: number };
    /** Locations that may hold a request that the state lacks: they could not be read, it is still there, or a create was refused. */
    unsearched: string[];
    /** `ran` was set without a search for what a killed update may have submitted. */
    needsSearch?: boolean;
    /** When the first choice joined the queue. */
    queuedMs?: number;
    /** The choices up to this one may join the race at once, as all before it have failed. */
    reachedChoice?: number;
    /** The slot of each choice, unless they are in order. */
    slots?: number[];
    /** The default runtimes that its requests were first submitted with, by family. */
    runtimes?: Record<string, string>;
    /** The state lacks the arguments that change in place, which the engine's own copy of the inputs has. */
    abridged?: boolean;
    /** When a limited run ends at the earliest. */
    runEndMs?: number;
}

export interface State {
    inputs: Inputs;
    status: RequestStatus;
    /** The request that `status` describes, then the rest of its race, then those that were released. */
    records: RequestRecord[];
    history: History;
    progress?: Progress;
}

/** These are stored under their own names. */
const PLAIN_NOTES = [
    "ran",
    "adoptedMs",
    "adoptedPrivate",
    "removedEntries",
    "awaitsSubmission",
    "quota",
    "needsReset",
    "nodesShow",
    "formerTokens",
    "queuedMs",
    "reachedChoice",
    "slots",
    "runtimes",
    "runEndMs",
    "abridged",
    "needsSearch",
] as const;

/** The stored form of `records` and `history`. */
interface StoredNotes extends Partial<Pick<History, (typeof PLAIN_NOTES)[number]>> {
    /** An early state of format 1 has this in place of `adoptedMs`. */
    adopted?: boolean;
    progress?: Progress;
    pending?: string[];
    unswept?: string[];
    empty?: boolean;
    /** The first record. What it lacks follows from the outputs. */
    record?: Partial<RequestRecord>;
    rivals?: (Partial<RequestRecord> & { name: string })[];
}

/** Outputs that hide an input of the same name. */
const RESOLVED_KEYS = ["project", "zone", "queuedResourceId"];

export const programOf = (props: Props): ProgramFacts => ({ urn: "", ...(props.__program as object) });

/** From a claim's own outputs, or from the copy in its resource's inputs. */
export const openClaim = (facts: unknown): ClaimFacts => ({
    ...{ id: "", project: "", zone: "", locations: [], unlistable: {}, names: {} },
    ...(facts as object),
});

export const openInputs = (props: Props): Inputs => ({
    props,
    ...readArgs(props),
    program: programOf(props),
    claim: openClaim(props.__claim),
});

/** What every state of ours says of where it comes from. */
export const stamp = ({ emulatorHost }: Config): Props => ({ __version: STATE_VERSION, __emulated: !!emulatorHost });

export function checkStamp({ __version, __emulated }: Props, { emulatorHost }: Config): void {
    const refusals: [boolean, string][] = [
        [
            !Number(__version),
            "This resource's state was not written by pulumi-tpu. To take over a request, use `adopt`.",
        ],
        [
            Number(__version) > STATE_VERSION,
            `This resource was saved in state format ${Number(__version)}, and this pulumi-tpu reads up to ${STATE_VERSION}. Upgrade pulumi-tpu.`,
        ],
        [
            // The emulator would say that the request is gone, and the stack would forget a TPU that is billed.
            !__emulated && !!emulatorHost,
            "This resource was made at Google, but TPU_EMULATOR_HOST is set. Unset it, or use another stack for the emulator.",
        ],
        [
            // Google would say that the request is gone, and the stack would buy a real one.
            !!__emulated && !emulatorHost,
            "This resource was made on the emulator, but TPU_EMULATOR_HOST is not set. Set it, or use another stack for real TPUs (`pulumi stack init`).",
        ],
    ];
    const refusal = refusals.find(([applies]) => applies);
    if (refusal) throw new Failure("invalid", refusal[1]);
}

function historyOf(notes: StoredNotes): History {
    return {
        ...pick(notes, PLAIN_NOTES),
        ran: notes.ran ?? false,
        adoptedMs: notes.adoptedMs ?? (notes.adopted ? 1 : 0),
        nodesShow: notes.nodesShow ?? [],
        pendingEntries: notes.pending ?? [],
        unsearched: notes.unswept ?? [],
    };
}

/** Until the TPU has run, an update may submit requests and be killed before any state holds them. */
export const mayLackRequests = ({ ran, needsSearch = false }: History): boolean => !ran || needsSearch;

export const newHistory = (): History => historyOf({ formerTokens: [] });

export function openState({ __packed, ...unpacked }: Props): State {
    const packed = typeof __packed === "string" ? inflateSync(Buffer.from(__packed, "base64")).toString() : "{}";
    const outputs = { ...unpacked, ...(JSON.parse(packed) as Props) };
    const status = pick(outputs as Props & RequestStatus, OUTPUT_KEYS);
    const notes = (outputs.__notes ?? {}) as StoredNotes;
    const props = omit(outputs, ...OUTPUT_KEYS, "__version", "__emulated", "__declared", "__notes");
    const first = {
        name: status.name,
        createTime: status.createTime,
        leftQueue: notes.ran || undefined,
        nodeIds: status.nodes?.map(({ id }) => id),
        ...notes.record,
    };
    const others = (notes.rivals ?? []).map((it) => ({ createTime: "", unanswered: !("createTime" in it), ...it }));
    return {
        inputs: openInputs({ ...props, ...(outputs.__declared as Props) }),
        status,
        records: notes.empty ? [] : [first, ...others],
        history: historyOf(notes),
        progress: notes.progress,
    };
}

export function saveState({ inputs, status, records, history, progress }: State, config: Config): Props {
    const [first, ...rivals] = records;
    const notes: StoredNotes = {
        ...pick(history, PLAIN_NOTES),
        progress,
        pending: history.pendingEntries,
        unswept: history.unsearched,
        empty: first ? undefined : true,
        record: first?.name === status.name ? omit(first, "name") : first,
        rivals,
    };
    const __declared = pick(inputs.props, RESOLVED_KEYS);
    // The engine would store a copy of a secret under another key in plain text.
    const hidden = isSecretText(inputs.props, status.acceleratorType) && {
        acceleratorType: asSecret(status.acceleratorType),
        chips: status.chips && asSecret(status.chips),
    };
    return plain({ ...inputs.props, ...status, ...hidden, ...stamp(config), __declared, __notes: notes });
}
