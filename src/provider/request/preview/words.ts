/** What plans ask for, as a preview says it. */
import countBy from "lodash/countBy";
import groupBy from "lodash/groupBy";
import { zoneOf } from "../../../client/names";
import { nodeIdsOf, specsOf, tierOf } from "../../../client/requests";
import type { RequestBody } from "../../../client/types";
import { acceleratorTypeOf } from "../../../client/workers";
import type { Props } from "../../../schema/props";
import { isSecretText } from "../../../schema/secrets";
import { listed } from "../../words";
import { chipsOf, type Plan } from "../plan/plan";

const typesOf = (body: RequestBody): string[] =>
    specsOf(body).flatMap((spec) => nodeIdsOf(spec, "").map(() => acceleratorTypeOf(spec.node ?? {})));

const hasSecretType = (body: RequestBody, props: Props): boolean =>
    [...new Set(typesOf(body))].some((type) => isSecretText(props, type));

/** "128 chips", or for a race "8 or 16 chips". The number would give a secret type away. */
export function chipsText(bodies: RequestBody[], props: Props): string {
    if (bodies.some((body) => hasSecretType(body, props))) return "[secret] chips";
    const counts = [...new Set(bodies.map(chipsOf))].map(String);
    return `${listed(counts, "or")} ${counts.join() === "1" ? "chip" : "chips"}`;
}

/** "2 × v6e-64 (128 chips), on-demand, in us-east5-b", with a part for each kind of request in a race. */
export function requestsText(plans: Plan[], props: Props): string {
    function kindOf({ body }: Plan): string {
        const slices = Object.entries(countBy(typesOf(body))).map(
            ([type, count]) => `${count} × ${isSecretText(props, type) ? "[secret]" : type}`,
        );
        return `${listed(slices)} (${chipsText([body], props)}), ${tierOf(body)}`;
    }
    const parts = Object.entries(groupBy(plans, kindOf)).map(([kind, group]) => {
        const zones = [...new Set(group.map(({ name }) => zoneOf(name) || "a zone that is not known yet"))];
        return `${kind}, in ${listed(zones, "or")}`;
    });
    return parts.join("; or ");
}
