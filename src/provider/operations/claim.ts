/**
 * The claim: a private sibling of each queued resource, which is in the stack's state before anything is submitted.
 * The engine forgets a create that was killed; the claim's token and locations are how its request is found again.
 */
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../client/failure";
import { locationName, requestName, zoneOf } from "../../client/names";
import type { Context } from "../actions/context";
import type { ClaimFacts, ProgramFacts, Props } from "../../schema/contract";
import type { Path } from "../../schema/fields";
import { argumentsOf, MAX_ZONES, tryParse } from "../../schema/schema";
import { candidatesOf, mayBeGiven } from "../../schema/sources";
import * as values from "../../schema/values";
import { formatPath, isKnown } from "../../schema/json";
import { observe } from "../actions/observe";
import { dismiss, isAnonymous, isClaimed, ownersIn, suspectsIn } from "../actions/ownership";
import { allOrFail } from "../actions/remove";
import { explain, unproven } from "../rules/messages";
import { storedFacts } from "../rules/settings";
import { checkStamp, stamp } from "../rules/state";

type Recorded = Pick<ClaimFacts, "locations" | "unlistable" | "names">;

const DEFAULTS = [
    { key: "defaultProject", schema: values.project, declaredBy: ["project"] },
    { key: "defaultZone", schema: values.zone, declaredBy: ["zone", "zones"] },
] as const;

const defaultsInUse = (props: Props): (typeof DEFAULTS)[number][] =>
    DEFAULTS.filter(({ declaredBy }) => !mayBeGiven(declaredBy.map((key) => props[key])));

const isNamePath = (path: Path): boolean =>
    /^(project|zone|queuedResourceId|zones(\[\d+\](\.zone)?)?|(tpu\.nodeSpec\[\d+\]\.)?(nodeId|multi\w+Params\.nodeIdPrefix))$/.test(
        formatPath(path),
    );

/** Malformed values are passed over, so that the resource's own check can report all faults at once. */
function wanted(inputs: Props): { locations: string[]; id?: string } {
    const args = argumentsOf(inputs);
    const project = tryParse(values.project, mayBeGiven(args.project) ? args.project : args.defaultProject);
    const zones = candidatesOf(args, args.defaultZone as string).flatMap(({ zone }) => zone ?? []);
    return {
        locations: project && zones.length <= MAX_ZONES ? zones.map((zone) => locationName(project, zone)) : [],
        id: tryParse(values.resourceId, args.queuedResourceId),
    };
}

/** A default in use stays as it was, so that a changed one neither replaces a TPU nor moves its replacement. */
export function check(context: Context, olds: Props, news: Props): { inputs: Props; faults: string[] } {
    const inputs = { ...news };
    for (const { key, schema, declaredBy } of defaultsInUse(olds)) {
        const [before, now] = [tryParse(schema, olds[key]), tryParse(schema, news[key])];
        if (!before) continue;
        inputs[key] = olds[key];
        if (now && now !== before && defaultsInUse(news).some((used) => used.key === key)) {
            context.say(
                "info",
                `The default ${declaredBy[0]} is now ${now}, but this TPU stays in ${before}. Set \`${declaredBy[0]}\` to move it.`,
            );
        }
    }
    const faults = (context.program.secretPaths ?? [])
        .filter(isNamePath)
        .map(
            (path) =>
                `${formatPath(path)}: is a secret, but it becomes part of names, which state and logs show. ` +
                "Pass it through pulumi.unsecret(), and mark only the secret values themselves.",
        );
    return { inputs, faults };
}

/** Why a location cannot be listed, if it cannot. One that was recorded unlisted would block `destroy` for ever. */
const listingFault = (context: Context, location: string): Promise<string | undefined> =>
    ownersIn(context, location).then(
        () => undefined,
        (error: unknown) => {
            if (!(error instanceof Failure)) throw error;
            return `Could not list the requests of ${location}: ${explain(context, error)}`;
        },
    );

export async function hasChanged(context: Context, olds: Props, news: Props): Promise<boolean> {
    checkStamp(olds);
    if (!isKnown(news) || defaultsInUse(news).some(({ key }) => olds[key] !== news[key])) return true;
    if (!isDeepStrictEqual(storedFacts(olds.__program as ProgramFacts), storedFacts(context.program))) return true;
    const { locations, unlistable, names } = olds as unknown as Recorded;
    const { id, locations: asked } = wanted(news);
    const changes = asked.map(async (location) =>
        locations.includes(location)
            ? id !== undefined && !(requestName(location, id) in names)
            : !(location in unlistable && (await listingFault(context, location))),
    );
    return (await Promise.all(changes)).includes(true);
}

export async function record(context: Context, inputs: Props, olds?: Props): Promise<Props> {
    const before = (olds ?? { locations: [], names: {} }) as unknown as Recorded;
    const recorded: Recorded = { locations: [...before.locations], unlistable: {}, names: { ...before.names } };
    const { id, locations } = wanted(inputs);
    const faults = await Promise.all(
        locations.map(async (location) =>
            before.locations.includes(location) ? undefined : listingFault(context, location),
        ),
    );
    if (faults.length > 0 && faults.every(Boolean)) throw new Error(faults.join("\n"));
    for (const [index, location] of locations.entries()) {
        const fault = faults[index];
        if (fault) recorded.unlistable[location] = fault;
        else if (!recorded.locations.includes(location)) recorded.locations.push(location);
        if (fault || !id) continue;
        const isFree = await ownersIn(context, location).then(
            (owners) => !owners.has(id),
            () => true,
        );
        recorded.names[requestName(location, id)] ??= isFree;
    }
    return { ...inputs, ...recorded, ...stamp() };
}

/** A DNS label, as Google's rules for ids are not published, and short enough for a slice number to be added. */
export function newClaimId(logicalName: string): string {
    const words = logicalName.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    const slug = words
        .replace(/^[^a-z]+/, "")
        .slice(0, 30)
        .replace(/-$/, "");
    return `${slug || "tpu"}-${randomBytes(6).toString("hex")}`;
}

/** The resource has been deleted by now, so whatever is left was never in its state. */
export async function sweep(context: Context, claimId: string, state: Props): Promise<void> {
    checkStamp(state);
    const { locations, names } = state as unknown as Recorded;
    const sweepOne = async (name: string): Promise<void> => {
        if (context.tracker.holdersOf(name).length > 0 || context.tracker.isDisowned(name, claimId)) return;
        const seen = await observe(context, name);
        if (isClaimed(seen, claimId)) await dismiss(context, seen, false);
        else if (names[name] && isAnonymous(seen)) throw new Error(unproven(name));
    };
    const sweepLocation = async (location: string): Promise<void> => {
        const fault = await listingFault(context, location);
        if (fault)
            throw new Error(
                `${fault}\nA request may be left in ${zoneOf(location)}. If you know that none is, \`pulumi state delete\` this claim.`,
            );
        await allOrFail((await suspectsIn(context, { id: claimId, names }, location)).map(sweepOne));
    };
    await allOrFail(locations.map(sweepLocation));
}
