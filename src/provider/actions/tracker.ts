/** A resource is known by its claim's id: the one in its state, and the one that the program gives it now. */
interface Holder {
    was: string;
    is: string;
}

/**
 * Which resources of this run have which requests in their state. The engine diffs and creates before it deletes
 * what left the program, so a delete can ask. A create asks by `is`, and a delete by `was`.
 */
export class Tracker {
    /** The URNs of the resources that were in the state when the run began. */
    readonly inState = new Set<string>();
    private readonly holders = new Map<string, Holder[]>();
    private readonly disowned = new Set<string>();

    hold(name: string, holder: Holder): void {
        this.holders.set(name, [...this.holdersOf(name), holder]);
    }

    /** Someone else has reused the name of this claim's request, so the name proves nothing any more. */
    disown(name: string, claimId: string): void {
        this.disowned.add(`${name} ${claimId}`);
    }

    isDisowned(name: string, claimId: string): boolean {
        return this.disowned.has(`${name} ${claimId}`);
    }

    release(name: string, was: string): void {
        const others = this.holdersOf(name).filter((holder) => holder.was !== was);
        this.holders.set(name, others);
    }

    holdersOf(name: string): Holder[] {
        return this.holders.get(name) ?? [];
    }
}
