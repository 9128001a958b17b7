/** Whose a live request is. This is the only place that decides it, and every write asks just before it acts. */
import isEmpty from "lodash/isEmpty";
import uniq from "lodash/uniq";
import without from "lodash/without";
import { idOf } from "../../../client/names";
import { compareTimes, specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { CLAIM_LABEL } from "../../../schema/labels";
import type { Props } from "../../../schema/props";
import { withoutSlot } from "../plan/fallbacks";
import { CLAIM_ENTRY } from "../plan/inPlace";
import { openState, type History, type RequestRecord, type State } from "../state/state";
import { mayHaveNodes, type Observation } from "./readiness";

export type Owner = "ours" | "otherClaim" | "stranger" | "unproven";

/** What a resource knows that bears on the request under one name. */
export interface Evidence {
    /** The resource's claim. After a rename or a move of the state, the stored claim follows. */
    claimIds: string[];
    history: History;
    /** What the state holds under the name. A create that was refused leaves no record. */
    record?: RequestRecord;
    /** Other resources of the stack. A request that one of them holds is theirs, whatever it shows. */
    outrankedBy?: State[];
    /** The `up` that is running has adopted the request under this name. */
    isAdopting?: boolean;
}

export const tokenOf = (claimId: string): string => claimId.slice(claimId.lastIndexOf("-") + 1);

/**
 * The label that an update gives the nodes. Until the update is saved, the state knows only the claim that it had
 * before, so the label of a new claim is NEW_OLD, with both tokens.
 */
export const labelFor = (claimId: string, storedId: string): string => uniq([claimId, storedId].map(tokenOf)).join("_");

export const evidenceOf = ({ inputs, history, records, progress }: State, name: string): Evidence => ({
    claimIds: progress?.claimIds ?? [inputs.claim.id],
    history,
    record: records.find((record) => record.name === name),
    isAdopting: progress?.attempts[name]?.isAdopted,
});

/** The record of a request that is ours. Two nodes' ids outlast the repair of a slice, and keep the state small. */
export function recordFrom({ name, request, nodes }: Observation, earlier?: RequestRecord): RequestRecord {
    const createTime = request?.createTime || (earlier?.createTime ?? "");
    const ids = nodes.flatMap(({ id }) => id || []).slice(0, 2);
    return {
        name,
        createTime,
        nodeIds: createTime ? undefined : ids.length > 0 ? ids : earlier?.nodeIds,
        leftQueue: (request && mayHaveNodes(request)) || undefined,
        released: earlier?.released,
    };
}

export const unanswered = (name: string): RequestRecord => ({ name, createTime: "", unanswered: true });

const echoedNodes = ({ request }: Observation): NodeFields[] => specsOf(request ?? {}).map(({ node }) => node ?? {});

/** The label NEW_OLD counts as NEW, unless OLD is one of `accepted`. */
function tokensOn(nodes: NodeFields[], accepted: string[] = []): string[] {
    const named = nodes.map(({ labels }) => labels?.[CLAIM_LABEL]?.split("_") ?? []);
    return uniq(named.flatMap((tokens) => tokens.find((token) => accepted.includes(token)) || tokens[0] || []));
}

export const tokensShown = (seen: Observation): string[] => tokensOn([...seen.nodes, ...echoedNodes(seen)]);

/** The tokens of the claims that hold the request now. Its own copy of the labels does not follow an adoption. */
export function holderTokens(seen: Observation, accepted: string[] = []): string[] {
    const onNodes = tokensOn(seen.nodes, accepted);
    return onNodes.length > 0 ? onNodes : tokensOn(echoedNodes(seen), accepted);
}

/** Whether the request came after the one on record: it has another `createTime`, or is back in the queue. */
export function isSuccessor({ request }: Observation, record?: RequestRecord): boolean {
    const time = compareTimes(record?.createTime, request?.createTime);
    return time === "unknown" ? !!record?.leftQueue && !!request && !mayHaveNodes(request) : time === "different";
}

/** Whose the request's `pulumi-claim` labels are. The label of a claim from which we took the request counts as ours. */
function labelOwner(seen: Observation, { claimIds, history, record }: Evidence): Owner | undefined {
    const own = claimIds.map(tokenOf);
    // After `pulumi state move` the label is NEW_OLD. Its OLD half counts only for a state that records the request.
    const isOnRecord = !!record && !isSuccessor(seen, record);
    const accepted = isOnRecord && !record.unanswered ? own : [];
    const onNodes = tokensOn(seen.nodes, accepted);
    const tokens = holderTokens(seen, accepted);
    const others = without(tokens, ...own);

    // A former owner's label stays in the request's copy, on a repaired slice, and on nodes that we have yet to patch.
    const isUnpatched = history.pendingEntries.includes(CLAIM_ENTRY);
    const mayShowFormer = isOnRecord && (others.length < tokens.length || onNodes.length === 0 || isUnpatched);
    // A request that was adopted in the queue may show its former owner's label only once it has a node.
    const isFormerUnseen =
        history.adoptedMs > 0 && isUnpatched && isEmpty(history.formerTokens) && isEmpty(tokensOn(echoedNodes(seen)));
    const former = mayShowFormer ? (isFormerUnseen ? others : (history.formerTokens ?? others)) : [];
    if (without(others, ...former).length > 0) return "otherClaim";
    return tokens.length > 0 ? "ours" : undefined;
}

/** A request that has moved keeps the id that its former claim generated. For an adopted request, that id proves nothing. */
function hasGeneratedId(seen: Observation, { claimIds, history, record }: Evidence): boolean {
    const id = withoutSlot(idOf(seen.name));
    const mayHaveMoved = !!record && !isSuccessor(seen, record) && history.adoptedMs === 0;
    return claimIds.includes(id) || (mayHaveMoved && !!history.formerTokens?.includes(tokenOf(id)));
}

/** The first row that holds decides. `docs/architecture.md` has the same rows. */
export function ownerOf(seen: Observation, evidence: Evidence): Owner {
    const { history, record, outrankedBy = [], isAdopting = false } = evidence;
    const label = labelOwner(seen, evidence);
    const showsLabels = [...seen.nodes, ...echoedNodes(seen)].some((node) => !isEmpty(node.labels));
    const table: [boolean, Owner][] = [
        [outrankedBy.some((state) => holds(state, seen)), "otherClaim"],
        [label === "otherClaim", "otherClaim"],
        [label === "ours", "ours"],
        [compareTimes(record?.createTime, seen.request?.createTime) === "same", "ours"],
        [seen.nodes.some(({ id }) => !!id && !!record?.nodeIds?.includes(id)), "ours"],
        // Until the TPU has run, a step may submit again under the same name, and be killed before it is saved.
        [history.ran && isSuccessor(seen, record), "stranger"],
        [hasGeneratedId(seen, evidence), "ours"],
        [!record, "stranger"],
        [showsLabels && (history.adoptedMs === 0 || isSuccessor(seen, record)), "stranger"],
        [isAdopting && !isSuccessor(seen, record), "ours"],
    ];
    return table.find(([applies]) => applies)?.[1] ?? "unproven";
}

const holds = (state: State, seen: Observation): boolean =>
    state.records.some(({ name }) => name === seen.name) && ownerOf(seen, evidenceOf(state, seen.name)) === "ours";

/** The tokens by which another stack holds the request. There are none if a resource of this stack holds it. */
export function otherStackTokens(seen: Observation, evidence: Evidence): string[] {
    const isHeldHere = evidence.outrankedBy?.some((state) => holds(state, seen));
    if (isHeldHere || labelOwner(seen, evidence) !== "otherClaim") return [];
    return without(holderTokens(seen), ...evidence.claimIds.map(tokenOf));
}

/** Whose a live request is, for whoever has only the stored outputs of a `QueuedResource`. */
export const ownerByOutputs = (outputs: Props, seen: Observation): Owner =>
    ownerOf(seen, evidenceOf(openState(outputs), seen.name));
