/**
 * A resource's choices: its own arguments are choice 0, and each entry of `fallbacks` is the next. Several choices share a
 * zone, so each has a slot, which ends its ids. A request keeps its slot when the list is reordered.
 */
import omitBy from "lodash/omitBy";
import pick from "lodash/pick";
import { idOf } from "../../../client/names";
import { tierOf } from "../../../client/requests";
import type { RequestBody } from "../../../client/types";
import { TERM_KEYS } from "../../../schema/fields";
import type { Args } from "../../../schema/schema";
import { durationMs } from "../../../schema/values";

const TIER_KEYS = ["spot", "bestEffort", "guaranteed", "provisioningModel", "reservationName"];
const SLOT = /-f(\d)$/;

export const withSlot = (id: string, slot: number): string => (slot > 0 ? `${id}-f${slot}` : id);

/** For a generated id, which ends in its token. */
export const withoutSlot = (id: string): string => id.replace(SLOT, "");

export const choicesOf = ({ fallbacks = [] }: Args): number[] => [0, ...fallbacks.map((_, index) => index + 1)];

/** Which choice a request stands for. `slots` has the slot of each choice, unless they are in order. */
export function choiceOf(name: string, args: Args, slots?: number[]): number {
    const slot = idOf(name) === args.queuedResourceId ? 0 : Number(SLOT.exec(name)?.[1] ?? 0);
    return Math.max((slots ?? choicesOf(args)).indexOf(slot), 0);
}

/** How long the first choice waits before this one joins it. */
export const delayMs = (args: Args, choice: number): number => durationMs(args.fallbacks?.[choice - 1]?.after) ?? 0;

/** The terms of a choice. A fallback that names a tier drops the terms of any other, and `false` drops that tier. */
export function termsOf(args: Args, choice: number): RequestBody {
    const entry = args.fallbacks?.[choice - 1] ?? {};
    const own: RequestBody = omitBy(pick(entry, TERM_KEYS), (value) => value === false);
    const kindOf = (terms: RequestBody): string => tierOf(terms).replace("reserved", "guaranteed");
    const isDropped = (value: unknown, key: string): boolean => {
        const kind = kindOf({ [key]: value });
        const isTurnedOff =
            (entry as Record<string, unknown>)[key] === false || (entry.spot === false && kind === "spot");
        return TIER_KEYS.includes(key) && (isTurnedOff || (TIER_KEYS.some((it) => it in own) && kind !== kindOf(own)));
    };
    return { ...omitBy(pick(args, TERM_KEYS), isDropped), ...own };
}
