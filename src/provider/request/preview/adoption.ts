/** The preview's line for an adoption. */
import difference from "lodash/difference";
import { idOf } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { hasExternalIps } from "../../../client/workers";
import { CLAIM_LABEL, STACK_LABELS } from "../../../schema/labels";
import type { Args } from "../../../schema/schema";
import { listed } from "../../words";
import { condition } from "../messages";
import { adoptionFit } from "../plan/immutables";
import { diskKey, patchFor, entryIds } from "../plan/inPlace";
import { submittedMetadataKeys } from "../plan/metadata";
import type { Plan } from "../plan/plan";
import { fieldsNow, isDead, isRunning, type Observation } from "../survey/readiness";

/** What some slices have of the fields that change in place, each thing by a name that shows no value. */
function entryNames(slices: NodeFields[], metadataKeys: string[]): string[] {
    const names = slices.flatMap((node) => [
        ...metadataKeys.map((key) => (key.includes("-script") ? key : `metadata ${key}`)),
        ...difference(Object.keys(node.labels ?? {}), [CLAIM_LABEL, ...STACK_LABELS]).map((key) => `label ${key}`),
        ...(node.tags ?? []).map((tag) => `tag ${tag}`),
        ...(node.dataDisks ?? []).map(({ sourceDisk }) => `disk ${idOf(diskKey(sourceDisk))}`),
        ...(node.description ? ["description"] : []),
        ...(node.networkConfig?.enableExternalIps ? ["external addresses"] : []),
    ]);
    return [...new Set(names)];
}

/** With `isPartial`, arguments that are not known yet are missing from the plan, so nothing is said to be left out. */
export function adoptionLine(
    args: Args,
    plan: Plan,
    seen: Observation,
    isPartial: boolean,
): { level: "info" | "warning"; text: string } {
    const id = `"${idOf(seen.name)}"`;
    const held = isRunning(seen) ? `the running TPU ${id}` : `the queued request ${id}`;
    const [live, declared] = [fieldsNow(seen), specsOf(plan.body).map(({ node = {} }) => node)];
    const isPublic = live.some(hasExternalIps);
    const switches = declared.map((node) => node.networkConfig?.enableExternalIps);
    const pending = new Set(entryIds(plan));
    const changed = difference(
        declared.length === 1
            ? live.flatMap((node) => patchFor({ ...node, name: "" }, declared[0] ?? {}, pending).paths)
            : [],
        ["networkConfig.enableExternalIps"],
    );
    const declaredKeys = declared.flatMap(({ metadata = {} }) => Object.keys(metadata));
    const lacking = [
        ...adoptionFit(args, plan, seen.request ?? { name: seen.name }).omitted,
        ...difference(
            entryNames(live, submittedMetadataKeys(seen)),
            entryNames(declared, declaredKeys),
            switches.includes(false) ? ["external addresses"] : [],
        ),
    ];
    const losses = [
        isPublic && switches.includes(false) && "It loses its external addresses.",
        !isPublic && switches.includes(true) && "It gets external addresses.",
        !isPartial && lacking.length > 0 && `A replacement would lack its ${listed(lacking)}.`,
    ].filter(Boolean);
    const sentences = [
        `Adopts ${isDead(seen) ? `${id}, which is ${condition(seen)}` : held}.`,
        ...(changed.length > 0 ? [`It gets the declared ${listed([...new Set(changed)])}.`] : []),
        ...losses,
    ];
    return { level: losses.length > 0 ? "warning" : "info", text: sentences.join(" ") };
}
