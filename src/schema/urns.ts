/** The parts of a URN, which is `urn:pulumi:STACK::PROJECT::PARENT_TYPES$TYPE::NAME`. */
import { TYPES } from "./resourceTypes";
import type { Kind } from "./resourceTypes";

/** A resource's own type, without those of its parents. */
export const typeIn = (urn: string): string => urn.split("::")[2]?.split("$").at(-1) ?? "";

/** The URN of a queued resource's claim, or of a claim's queued resource. */
export function siblingOf(urn: string, kind: Kind): string {
    const type = typeIn(urn);
    const types = Object.values(TYPES.plugin).includes(type) ? TYPES.plugin : TYPES.dynamic;
    return urn.replace(`${type}::`, `${types[kind]}::`);
}

export const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

export const stackIn = (urn: string): string => urn.split(":")[2] ?? "";
