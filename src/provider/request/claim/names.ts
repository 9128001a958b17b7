/**
 * The claim: a private sibling of each queued resource, which is in the stack's state before anything is submitted.
 * The engine forgets a create that was killed; the claim's token, locations and names are how its request is found again.
 */
import { randomBytes } from "node:crypto";
import range from "lodash/range";
import union from "lodash/union";
import { locationName, locationOf, requestName } from "../../../client/names";
import type { ClaimFacts, ProgramFacts } from "../../../schema/contract";
import type { Props } from "../../../schema/props";
import { formatPath } from "../../../schema/json";
import { argumentsOf, MAX_FALLBACKS, MAX_ZONES, tryParse } from "../../../schema/schema";
import { candidatesOf, mayBeGiven } from "../../../schema/sources";
import * as values from "../../../schema/values";
import { withSlot } from "../plan/fallbacks";

const DEFAULTS = [
    { key: "defaultProject", schema: values.project, declaredBy: ["project"] },
    { key: "defaultZone", schema: values.zone, declaredBy: ["zone", "zones"] },
] as const;

const NAME_PATH =
    /^(project|zone|queuedResourceId|zones(\[\d+\](\.zone)?)?|(tpu\.nodeSpec\[\d+\]\.)?(nodeId|multi\w+Params\.nodeIdPrefix))$/;

export const defaultsInUse = (props: Props): (typeof DEFAULTS)[number][] =>
    DEFAULTS.filter(({ declaredBy }) => !mayBeGiven(declaredBy.map((key) => props[key])));

/** A default in use stays as it was, so that a changed one neither replaces a TPU nor moves its replacement. */
export function withDefaultsKept(olds: Props, news: Props): { inputs: Props; notes: string[] } {
    const [inputs, notes] = [{ ...news }, [] as string[]];
    for (const used of defaultsInUse(olds)) {
        const [before, now] = [olds, news].map((props) => tryParse(used.schema, props[used.key]));
        const [name] = used.declaredBy;
        if (before) inputs[used.key] = olds[used.key];
        if (before && now && now !== before && defaultsInUse(news).includes(used))
            notes.push(
                `The default ${name} is now ${now}, but this resource keeps ${before}, even if its TPU is replaced. Set \`${name}\` to move it.`,
            );
    }
    return { inputs, notes };
}

export const secretNameFaults = ({ secretPaths = [] }: ProgramFacts): string[] =>
    secretPaths
        .map(formatPath)
        .filter((path) => NAME_PATH.test(path))
        .map(
            (path) =>
                `${path}: is a secret, but it becomes part of names, which state and logs show. ` +
                "Pass it through pulumi.unsecret(), and mark only the secret values themselves.",
        );

/** Where a claim's inputs ask for a request. Malformed values are passed over: the resource's check reports them. */
export function placesOf(inputs: Props, claimId: string): { locations: string[]; ids: string[] } {
    const args = argumentsOf(inputs);
    const project = tryParse(values.project, mayBeGiven(args.project) ? args.project : args.defaultProject);
    const zones = candidatesOf(args, args.defaultZone as string).flatMap(({ zone }) => zone ?? []);
    const id = tryParse(values.resourceId, args.queuedResourceId);
    const count = Math.min(Number(args.fallbackCount) || 0, MAX_FALLBACKS);
    return {
        locations: project && zones.length <= MAX_ZONES ? zones.map((zone) => locationName(project, zone)) : [],
        ids: [...(id ? [id] : []), ...range(1, count + 1).map((slot) => withSlot(id ?? claimId, slot))],
    };
}

/** Every name in a location under which a claim may have submitted. */
export const namesUnder = ({ id, names }: ClaimFacts, location: string): string[] =>
    union(
        [requestName(location, id)],
        Object.keys(names).filter((name) => locationOf(name) === location),
    );

/** A DNS label, as Google's rules for ids are not published, and short enough for a slice number to be added. */
export function newClaimId(logicalName: string): string {
    const words = logicalName.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    const slug = words.replace(/^[^a-z]+/, "").slice(0, 30);
    return `${slug.replace(/-$/, "") || "tpu"}-${randomBytes(6).toString("hex")}`;
}
