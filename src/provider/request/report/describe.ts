/** The reads of `status` and `list`. Every read is JSON, as gRPC is slow to load, and none takes long. */
import uniqBy from "lodash/uniqBy";
import type { TpuApi } from "../../../client/api";
import type { Config } from "../../../client/config";
import type { Identity } from "../../../client/credentials";
import { Failure } from "../../../client/failure";
import { idOf, locationName } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { QueuedResource } from "../../../client/types";
import { STACK_LABEL, type ClaimFacts, type Props } from "../../../schema/contract";
import { observe } from "../survey/observe";
import { namesUnder } from "../claim/names";
import { describeAbsent, describeLive, summaryOf } from "./description";
import type { Description, Place, RequestSummary } from "./description";
import { couldNot, explained, subject } from "../messages";
import { evidenceOf, ownerOf, unanswered, type Owner } from "../survey/ownership";
import { defaultsOf, plansFor } from "../plan/plan";
import { byProgress, type Observation } from "../survey/readiness";
import { checkStamp, claimOf, newHistory, openState, programOf } from "../state/state";

export type { Description, RequestSummary };

const ANSWER_LIMIT_MS = 8000;
const ATTEMPTS = 3;

export interface Google {
    apiFor: (identity: Identity) => TpuApi;
    config: Config;
}

/** What a stack's state holds of one TPU, with its secrets still encrypted. */
export interface StoredTpu {
    /** The outputs of its resource, and of any that were replaced and are still to be deleted. */
    resources: Props[];
    /** The claim's outputs, with its id. */
    claim?: Props;
    /** A create or an update is under way, or was killed. */
    isPending: boolean;
}

const OWNER_NOTES: Record<Exclude<Owner, "ours">, string> = {
    otherClaim: "now belongs to another stack or resource, which has adopted it.",
    stranger: "is not the request that this stack made. The stack's request is gone, and someone else has used its id.",
    unproven: "shows neither this stack's label nor the creation time on record, so it may be someone else's.",
};

const briefly = (api: TpuApi): TpuApi => api.limited({ deadlineMs: Date.now() + ANSWER_LIMIT_MS, attempts: ATTEMPTS });

function heldPlaces(source: Props): Place[] {
    const state = openState(source);
    const defaults = { ...defaultsOf(state.inputs.claim), slots: state.history.slots };
    const plans = plansFor(state.inputs.args, defaults);
    return state.records.map((record) => {
        const asked = (plans.find(({ name }) => name === record.name) ?? plans[0])?.body;
        return { name: record.name, source, evidence: evidenceOf(state), record, isHeld: true, asked };
    });
}

const claimedPlaces = (claim: ClaimFacts, source: Props, isPending: boolean): Place[] =>
    claim.locations
        .flatMap((location) => namesUnder(claim, location))
        .map((name) => ({
            name,
            source,
            evidence: { claimIds: [claim.id], history: newHistory() },
            record: isPending && claim.names[name] ? unanswered(name) : undefined,
            isHeld: false,
        }));

function placesOf({ resources, claim, isPending }: StoredTpu): Place[] {
    const held = resources.flatMap(heldPlaces);
    const isSettled = !isPending && held.some(({ evidence }) => evidence.history.ran);
    const claimed = claim && !isSettled ? claimedPlaces(claimOf(claim), claim, isPending) : [];
    return [...held, ...claimed.filter(({ name }) => !held.some((place) => place.name === name))];
}

/** A description, unless a name that only the claim knows has no request of ours. */
async function describePlace(
    { apiFor, config }: Google,
    place: Place,
    isPending: boolean,
): Promise<{ seen: Observation; description?: Description }> {
    const { name, source, evidence, record, isHeld } = place;
    const none = { name, nodes: [] };
    let seen: Observation;
    try {
        checkStamp(source, config);
        const api = briefly(apiFor(programOf(source).identity ?? {}));
        seen = await observe({ api }, name, { whole: true, cheap: true });
    } catch (error) {
        const { message } = error instanceof Failure ? couldNot("read", name, error, String) : (error as Error);
        return { seen: none, description: describeAbsent(place, "UNREADABLE", message) };
    }
    const { request } = seen;
    if (!request) {
        const note = `${subject(name)} no longer exists.`;
        return { seen, description: isHeld ? describeAbsent(place, "DELETED", note) : undefined };
    }
    const owner = ownerOf(seen, evidence, record);
    const ownerNotes = owner === "ours" ? [] : [`${subject(name)} ${OWNER_NOTES[owner]}`];
    if (owner === "otherClaim" || owner === "stranger")
        return { seen: none, description: isHeld ? describeAbsent(place, "TAKEN", ownerNotes.join("")) : undefined };
    const description = describeLive({ ...seen, request }, place);
    const why = isPending
        ? "A `pulumi up` is waiting for it, or was killed. The next `pulumi up` carries on with it."
        : "Its resource was moved or removed, or a run was killed.";
    description.notes.push(...ownerNotes, ...(isHeld ? [] : [`${subject(name)} is not in the stack's state. ${why}`]));
    return { seen, description };
}

/** The TPU's requests, the nearest to running first. A request that cannot be read says so, and hides no other. */
export async function describeTpu(google: Google, tpu: StoredTpu): Promise<Description[]> {
    const looks = await Promise.all(placesOf(tpu).map((place) => describePlace(google, place, tpu.isPending)));
    const all = looks.sort((a, b) => byProgress(a.seen, b.seen)).flatMap(({ description }) => description ?? []);
    // A claim has many names that it never used. Where they cannot be read, one entry says so for the zone.
    const left = uniqBy(all, ({ project, zone, id }) => [project, zone, id].join()).filter(
        ({ state }) => state !== "DELETED",
    );
    return left.length > 0 ? left : all.slice(0, 1);
}

/** Every request of a project in one zone, or with "-" in all. */
export async function describeProject(
    api: TpuApi,
    project: string,
    zone: string,
): Promise<{ requests: (RequestSummary & { stack?: string })[]; unreachable: string[] }> {
    const lead = `Could not list the queued resources of project ${project}${zone === "-" ? "" : ` in ${zone}`}:`;
    const { requests, unreachable } = await briefly(api)
        .listRequests(locationName(project, zone))
        .catch((error: unknown) => Promise.reject(explained(error, lead, String)));
    const stackOf = (request: QueuedResource): string | undefined => specsOf(request)[0]?.node?.labels?.[STACK_LABEL];
    return {
        requests: requests.map((request) => ({ ...summaryOf(request), stack: stackOf(request) })),
        unreachable: unreachable.map(idOf),
    };
}
