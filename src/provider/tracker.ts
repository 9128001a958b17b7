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
    private readonly holders = new Map<string, Holder[]>();

    hold(name: string, holder: Holder): void {
        this.holders.set(name, [...this.holdersOf(name), holder]);
    }

    /** Someone outside the stack has reused the name. */
    markForeign(name: string): void {
        this.hold(name, { was: "", is: "" });
    }

    release(name: string, was: string): void {
        const others = this.holdersOf(name).filter((holder) => holder.was !== was);
        this.holders.set(name, others);
    }

    holdersOf(name: string): Holder[] {
        return this.holders.get(name) ?? [];
    }
}
