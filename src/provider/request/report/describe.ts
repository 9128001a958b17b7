/** The reads of `status` and `list`. Every read is JSON, as gRPC is slow to load, and none takes long. */
import uniqBy from "lodash/uniqBy";
import type { TpuApi } from "../../../client/api";
import type { Config } from "../../../client/config";
import type { Identity } from "../../../client/credentials";
import { idOf, locationName } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { QueuedResource } from "../../../client/types";
import { PROJECT_LABEL, STACK_LABEL } from "../../../schema/labels";
import type { Props } from "../../../schema/props";
import { namesUnder } from "../claim/names";
import { couldNot, explained, subject, waitsForQuota } from "../messages";
import { claimState, planNamed, plansOf, waiting, type Waiting } from "../state/begin";
import { checkStamp, openClaim, openState, programOf } from "../state/state";
import { WAITING_FOR_QUOTA } from "../state/status";
import { findingFor, type Finding } from "../survey/finding";
import type { Owner } from "../survey/ownership";
import { byProgress, type Observation } from "../survey/readiness";
import { survey, type Surveyor } from "../survey/survey";
import { describeAbsent, describeLive, summaryOf } from "./description";
import type { Description, Place, RequestSummary } from "./description";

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

/** A surveyor outside a run of Pulumi, which knows of no other resource. */
export const loneSurveyor = (api: TpuApi, config: Config): Surveyor => ({
    api,
    config,
    states: new Map(),
    deleted: new Set(),
    readStack: () => Promise.resolve(undefined),
});

/** A state, and the places that it knows of. */
interface Source {
    state: Waiting;
    places: Place[];
}

function heldPlaces(source: Props): Source {
    const state = waiting(openState(source), Date.now());
    const { queuedMs } = state.history;
    const places = state.records.map((record) => {
        const asked = (planNamed(state, record.name) ?? plansOf(state)[0])?.body;
        return { name: record.name, source, queuedMs, record, isHeld: true, asked };
    });
    return { state, places };
}

function claimedPlaces(source: Props, held: Source[]): Source {
    const claim = openClaim(source);
    const names = claim.locations
        .flatMap((location) => namesUnder(claim, location))
        .filter((name) => !held.some(({ state }) => state.records.some((record) => record.name === name)));
    const state = claimState(claim, programOf(source), Date.now());
    return { state, places: names.map((name) => ({ name, source, isHeld: false })) };
}

interface Described {
    seen: Observation;
    /** Absent if a name that only the claim knows has no request of ours. */
    description?: Description;
}

function describeFinding(place: Place, { live, owner, failure }: Finding, isPending: boolean): Described {
    const { name, isHeld } = place;
    const absent = (state: string, note: string): Described => ({
        seen: { name, nodes: [] },
        description: isHeld || failure ? describeAbsent(place, state, note) : undefined,
    });
    const { request } = live;
    if (failure) return absent("UNREADABLE", couldNot("read", name, failure, String).message);
    if (!request || !owner) return absent("DELETED", `${subject(name)} no longer exists.`);
    const ownerNotes = owner === "ours" ? [] : [`${subject(name)} ${OWNER_NOTES[owner]}`];
    if (owner !== "ours" && !(owner === "unproven" && (isHeld || isPending)))
        return absent("TAKEN", ownerNotes.join(""));
    const description = describeLive({ ...live, request }, place);
    const why = isPending
        ? "A `pulumi up` is waiting for it, or was killed. The next `pulumi up` carries on with it."
        : "Its resource was moved or removed, or a run was killed.";
    description.notes.push(...ownerNotes, ...(isHeld ? [] : [`${subject(name)} is not in the stack's state. ${why}`]));
    return { seen: live, description };
}

async function describeSource(
    { apiFor, config }: Google,
    { state, places }: Source,
    isPending: boolean,
): Promise<Described[]> {
    try {
        for (const { source } of places) checkStamp(source, config);
        const reader = loneSurveyor(briefly(apiFor(state.inputs.program.identity ?? {})), config);
        const found = await survey(reader, state, { names: places.map(({ name }) => name), whole: true, cheap: true });
        return places.map((place) => describeFinding(place, findingFor(found, place.name), isPending));
    } catch (error) {
        return places.map((place) => ({
            seen: { name: place.name, nodes: [] },
            description: describeAbsent(place, "UNREADABLE", (error as Error).message),
        }));
    }
}

/** A resource that waits for quota has no request to read. */
function describeQuota(source: Props, state: Waiting): Described[] {
    const { status, history } = state;
    if (!history.quota) return [];
    const place = { name: status.name, source, isHeld: true, asked: plansOf(state)[0]?.body };
    const description = describeAbsent(place, WAITING_FOR_QUOTA, waitsForQuota(status.name, history.quota));
    return [{ seen: { name: status.name, nodes: [] }, description }];
}

/** The TPU's requests, the nearest to running first. A request that cannot be read says so, and hides no other. */
export async function describeTpu(google: Google, tpu: StoredTpu): Promise<Description[]> {
    const { resources, claim, isPending } = tpu;
    const held = resources.map(heldPlaces);
    const isSettled = !isPending && held.some(({ state }) => state.history.ran);
    const sources = claim && !isSettled ? [...held, claimedPlaces(claim, held)] : held;
    const described = await Promise.all(sources.map((source) => describeSource(google, source, isPending)));
    const looks = [...described.flat(), ...held.flatMap(({ state }) => describeQuota(state.inputs.props, state))];
    const all = looks.sort((a, b) => byProgress(a.seen, b.seen)).flatMap(({ description }) => description ?? []);
    // A claim has many names that it never used. Where they cannot be read, one entry says so for the zone.
    const left = uniqBy(all, ({ project, zone, id }) => [project, zone, id].join()).filter(
        ({ state }) => state !== "DELETED",
    );
    return left.length > 0 ? left : all.slice(0, 1);
}

/** With the names in the labels that it was submitted with. */
export type ListedRequest = RequestSummary & { stack?: string; pulumiProject?: string };

/** Every request of a project in one zone, or with "-" in all. */
export async function describeProject(
    api: TpuApi,
    project: string,
    zone: string,
): Promise<{ requests: ListedRequest[]; unreachable: string[] }> {
    const lead = `Could not list the queued resources of project ${project}${zone === "-" ? "" : ` in ${zone}`}:`;
    const { requests, unreachable } = await briefly(api)
        .listRequests(locationName(project, zone))
        .catch((error: unknown) => Promise.reject(explained(error, lead, String)));
    function listed(request: QueuedResource): ListedRequest {
        const labels = specsOf(request)[0]?.node?.labels ?? {};
        return { ...summaryOf(request), stack: labels[STACK_LABEL], pulumiProject: labels[PROJECT_LABEL] };
    }
    return { requests: requests.map(listed), unreachable: unreachable.map(idOf) };
}
