/** Whether `adopt: true` may take a request that is not ours. The preview and the step both ask. */
import type { Failure } from "../../../client/failure";
import type { Args } from "../../../schema/schema";
import { adoptionMismatch, heldByOtherStack } from "../messages";
import { adoptionFit } from "../plan/immutables";
import type { Plan } from "../plan/plan";
import { otherStackTokens, type Evidence } from "../survey/ownership";
import type { Observation } from "../survey/readiness";

export function adoptionRefusal(args: Args, plan: Plan, seen: Observation, evidence: Evidence): Failure | undefined {
    const tokens = otherStackTokens(seen, evidence);
    // A label that was copied whole may be NEW_OLD.
    const [allowed = ""] = args.adoptFrom?.split("_") ?? [];
    if (tokens[0] && !tokens.includes(allowed)) return heldByOtherStack(seen, tokens[0], args.adoptFrom);
    const { mismatched } = adoptionFit(args, plan, seen.request ?? { name: seen.name });
    return mismatched.length > 0 ? adoptionMismatch(plan.name, mismatched) : undefined;
}
