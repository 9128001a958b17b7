/** Whose a live request is. This is the only place that decides it, and every write asks just before it acts. */
import union from "lodash/union";
import without from "lodash/without";
import { idOf } from "../../../client/names";
import { compareTimes, specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { CLAIM_LABEL } from "../../../schema/contract";
import { withoutSlot } from "../plan/fallbacks";
import { CLAIM_ENTRY } from "../plan/inPlace";
import { mayHaveNodes, type Observation } from "./readiness";
import type { History, RequestRecord, State } from "../state/state";

export type Owner = "ours" | "otherClaim" | "stranger" | "unproven";

/** What a resource knows of all of its requests. */
export interface Evidence {
    /** The resource's claim. After a rename or a move of the state, the earlier one follows. */
    claimIds: [string, ...string[]];
    history: History;
    /** Resources of the same stack that own any request they hold, whatever label or time it shows. */
    outrankedBy?: State[];
    /** This step has seen the request on record, so no killed update has submitted another. */
    isRecordFresh?: boolean;
}

export const tokenOf = (claimId: string): string => claimId.slice(claimId.lastIndexOf("-") + 1);

/**
 * The label that an update gives the nodes. Until the update is saved, the state knows only the claim that it had
 * before, so the label of a new claim names that one too.
 */
export const labelFor = (claimId: string, storedId: string): string =>
    union([claimId, storedId].map(tokenOf)).join("_");

export const evidenceOf = ({ inputs, history }: State, claimId = inputs.claim.id): Evidence => ({
    claimIds: [claimId, inputs.claim.id],
    history,
});

export function recordOf({ name, request }: Observation, earlier?: RequestRecord): RequestRecord {
    const createTime = request?.createTime || (earlier?.createTime ?? "");
    return { name, createTime, leftQueue: (request ? mayHaveNodes(request) : earlier?.leftQueue) || undefined };
}

export const unanswered = (name: string): RequestRecord => ({ name, createTime: "", unanswered: true });

const echoedNodes = ({ request }: Observation): NodeFields[] => specsOf(request ?? {}).map(({ node }) => node ?? {});

/** A label counts as its first token, unless it names one of `preferred`. */
function tokensOn(nodes: NodeFields[], preferred: string[] = []): string[] {
    const named = nodes.map(({ labels }) => labels?.[CLAIM_LABEL]?.split("_") ?? []);
    return union(named.flatMap((tokens) => tokens.find((token) => preferred.includes(token)) || tokens[0] || []));
}

export const tokensShown = (seen: Observation): string[] => tokensOn([...seen.nodes, ...echoedNodes(seen)]);

const shows = (nodes: NodeFields[], field: "labels" | "metadata"): boolean =>
    nodes.some((node) => Object.keys(node[field] ?? {}).length > 0);

const holds = (state: State, seen: Observation): boolean =>
    state.records.some((record) => record.name === seen.name && ownerOf(seen, evidenceOf(state), record) === "ours");

/** `record` is what the state or this run holds under the request's name. A create that was refused leaves none. */
export function ownerOf(seen: Observation, evidence: Evidence, record?: RequestRecord): Owner {
    const { claimIds, history, outrankedBy = [], isRecordFresh = false } = evidence;
    const dated = compareTimes(record?.createTime, seen.request?.createTime);
    // No request goes back into the queue.
    const isYounger = !!record?.leftQueue && !!seen.request && !mayHaveNodes(seen.request);
    const time = dated === "unknown" && isYounger ? "different" : dated;
    const own = claimIds.map(tokenOf);
    // A claim that has stayed behind holds no record, and has lost the request to its successor.
    const preferred = record && !record.unanswered && time !== "different" ? own : [];
    const onNodes = tokensOn(seen.nodes, preferred);
    // The request's copy of the labels does not follow an adoption, so the nodes outrank it.
    const tokens = onNodes.length > 0 ? onNodes : tokensOn(echoedNodes(seen), preferred);
    const others = without(tokens, ...own);
    const hasOurLabel = others.length < tokens.length;
    const isRelabelling = history.pendingEntries.includes(CLAIM_ENTRY);
    // The label of whoever had it before us stays in the echo, on a repaired slice, and until we have patched it.
    const mayShowFormer = hasOurLabel || onNodes.length === 0 || isRelabelling;
    // Without an echo of labels, a request that was adopted in the queue shows that label only once it has a node.
    const isFormerUnseen =
        history.adoptedMs > 0 &&
        history.formerTokens?.length === 0 &&
        isRelabelling &&
        tokensOn(echoedNodes(seen)).length === 0;
    const known = isFormerUnseen ? undefined : history.formerTokens;
    const former = record && time !== "different" && mayShowFormer ? (known ?? others) : [];
    const hasLabels = shows([...seen.nodes, ...echoedNodes(seen)], "labels");
    const lacksOurLabel = hasLabels || history.requestShowsLabel;
    const hasGeneratedId = claimIds.includes(withoutSlot(idOf(seen.name)));
    // An adopted request has shown the labels that it came with, and its nodes have shown ours.
    const wasLabelled = history.ran && !isRelabelling && history.nodesShow.includes("labels");
    const hasLostLabels =
        history.requestShowsLabel ||
        (!!history.adoptedWithLabels && !hasLabels) ||
        (wasLabelled && seen.nodes.length > 0 && onNodes.length === 0);
    const isUndated = record?.createTime === "" && !record.unanswered && !isYounger;

    // The first row that holds decides. What Google shows counts, and what it omits proves nothing.
    const table: [boolean, Owner][] = [
        [outrankedBy.some((state) => holds(state, seen)), "otherClaim"],
        [without(others, ...former).length > 0, "otherClaim"],
        [hasOurLabel, "ours"],
        [time === "same", "ours"],
        // Until it has run, a request may be submitted again by an update that is then killed.
        [time === "different" && (lacksOurLabel || history.ran || isRecordFresh), "stranger"],
        [hasGeneratedId && (isUndated || !lacksOurLabel), "ours"],
        [isUndated && (others.length > 0 || !(history.adoptedMs > 0 ? hasLostLabels : lacksOurLabel)), "ours"],
        [!record || hasLabels || (lacksOurLabel && record.unanswered === true), "stranger"],
    ];
    return table.find(([holds]) => holds)?.[1] ?? "unproven";
}

/** What a request that is ours teaches about later replies. */
export function lessonsOf(seen: Observation, { claimIds: [claimId], history }: Evidence): Partial<History> {
    const tokens = tokensShown(seen);
    const former = without(union(history.formerTokens, tokens), tokenOf(claimId));
    const shown = (["labels", "metadata"] as const).filter((field) => shows(seen.nodes, field));
    return {
        formerTokens: tokens.length > 0 ? former : history.formerTokens,
        requestShowsLabel: history.requestShowsLabel || tokensOn(echoedNodes(seen)).length > 0,
        adoptedWithLabels:
            (history.adoptedMs > 0 && (history.adoptedWithLabels ?? shows(echoedNodes(seen), "labels"))) || undefined,
        nodesShow: union(history.nodesShow, shown),
    };
}
