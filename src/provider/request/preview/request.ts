/** The preview's line for a create or a replace. */
import cloneDeep from "lodash/cloneDeep";
import unset from "lodash/unset";
import { zoneOf } from "../../../client/names";
import { tierOf } from "../../../client/requests";
import type { ClaimFacts } from "../../../schema/contract";
import { ruleFor } from "../../../schema/fields";
import { formatPath, unknownPaths } from "../../../schema/json";
import type { Props } from "../../../schema/props";
import { argumentsOf, readArgs } from "../../../schema/schema";
import { listed } from "../../words";
import { Edit } from "../plan/edit";
import { defaultsOf, plansFor, type Plan } from "../plan/plan";
import type { State } from "../state/state";
import { isRunning, type Observation } from "../survey/readiness";
import { chipsText, requestsText } from "./words";

/** The first half of a replace, and its cause. */
export interface GivingUp {
    what: string;
    why: string;
    /** The old request's tier and zone. */
    terms: string;
}

const termsOf = ({ name, body }: Plan): string => `${tierOf(body)} ${zoneOf(name)}`;

export function givingUp(state: State, leader: Observation, why: string): GivingUp {
    const { args, claim, props } = state.inputs;
    const [plan] = new Edit(state, args, claim).plansOf(leader.name);
    const body = plan?.body ?? leader.request ?? {};
    const chips = chipsText([body], props);
    const what = isRunning(leader)
        ? `Deletes a running TPU of ${chips}`
        : `Cancels a queued request for ${chips}, which loses its place`;
    return { what, why, terms: termsOf({ name: leader.name, body }) };
}

/** The arguments that decide neither the size of a request, nor its tier, nor its zones. */
const BESIDE_THE_POINT =
    /^(project|queuedResourceId|nodeId|runDuration.*)$|(^|\.)node\.(?!accelerator|schedulingConfig)\w/;

/** The plans, if the arguments that are not known yet do not change what they ask for. Otherwise those arguments. */
function plansOrUnknowns(props: Props, claim: ClaimFacts): { plans: Plan[]; unknown: string[] } {
    const known = cloneDeep(argumentsOf(props));
    const rules = unknownPaths(known).map(ruleFor);
    const unknown = rules
        .filter(({ change }) => change === "replace")
        .map(({ field }) => formatPath(field))
        .filter((path) => !BESIDE_THE_POINT.test(path));
    if (unknown.length > 0) return { plans: [], unknown: [...new Set(unknown)] };
    for (const { field } of rules) unset(known, field);
    return { plans: plansFor(readArgs(known).args, defaultsOf(claim)), unknown };
}

/** From the inputs of the replacement itself, which hold even the edits that `ignoreChanges` hides from the diff. */
export function requestLine(props: Props, claim: ClaimFacts, old?: GivingUp): string {
    const { plans, unknown } = plansOrUnknowns(props, claim);
    if (old) {
        const bodies = plans.map(({ body }) => body);
        const wanted = unknown.length > 0 ? "another" : chipsText(bodies, props);
        const hasOtherTerms = plans.some((plan) => termsOf(plan) !== old.terms);
        const terms = hasOtherTerms ? ` It requests ${requestsText(plans, props)}.` : "";
        return `${old.what}, and queues for ${wanted}, as ${old.why}.${terms}`;
    }
    if (unknown.length > 0) return `Requests a TPU. Not known before \`up\`: ${listed(unknown)}.`;
    return `Requests ${requestsText(plans, props)}.${plans.length > 1 ? " The first that is granted is kept." : ""}`;
}
