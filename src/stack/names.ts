/** The names by which the command line tells a stack's resources apart. */
import { nameIn, siblingOf, typeIn } from "../schema/urns";
import { kindOf } from "../schema/resourceTypes";

interface Named {
    urn: string;
    parent?: string;
}

/** The names of a resource's parents, outermost first, and then its own. A TPU that the state lacks has its claim's parent. */
function lineOf(resources: Named[], urn: string): string[] {
    const claim = kindOf(typeIn(urn)) === "queuedResource" ? siblingOf(urn, "claim") : urn;
    const parent = resources.find((it) => it.urn === urn || it.urn === claim)?.parent;
    const isNested = parent !== undefined && typeIn(parent) !== "pulumi:pulumi:Stack";
    return [...(isNested ? lineOf(resources, parent) : []), nameIn(urn)];
}

/**
 * A resource's name. If one of `peers` has the same, as many of its parents go before it as tell the two apart, as in
 * `trainer/tpu`. If their parents have the same names too, it is the URN.
 */
export function nameAmong(resources: Named[], peers: string[], urn: string): string {
    const twins = peers.filter((peer) => peer !== urn && nameIn(peer) === nameIn(urn));
    if (twins.length === 0) return nameIn(urn);
    const [own, others] = [lineOf(resources, urn), twins.map((twin) => lineOf(resources, twin))];
    for (let length = 2; length <= Math.max(own.length, 2); length++) {
        const name = own.slice(-length).join("/");
        if (others.every((other) => other.slice(-length).join("/") !== name)) return name;
    }
    return urn;
}
