/** What an edit of the program means for the requests in the state. It compares inputs, not the service's echo. */
import difference from "lodash/difference";
import intersectionBy from "lodash/intersectionBy";
import union from "lodash/union";
import xor from "lodash/xor";
import { idOf, projectOf, zoneOf } from "../../../client/names";
import type { ClaimFacts } from "../../../schema/contract";
import type { Args } from "../../../schema/schema";
import { choicesOf, withoutSlot } from "./fallbacks";
import { adoptionFit, changedFields } from "./immutables";
import { changedEntryIds, entryIds } from "./inPlace";
import { defaultsOf, plansFor, zoneEntries, type Defaults, type Plan } from "./plan";
import type { Observation } from "../survey/readiness";
import type { State } from "../state/state";

export class Edit {
    /** An id, project or zone that was never set keeps its stored value. One that this edit removes gets the claim's default. */
    readonly defaults: Defaults;
    readonly plansBefore: Plan[];
    readonly plans: Plan[];
    private readonly adopted: boolean;

    constructor(
        { inputs: { args: before }, status, history }: State,
        readonly args: Args,
        claim: ClaimFacts,
    ) {
        const kept = { id: withoutSlot(status.queuedResourceId), project: status.project, zone: status.zone };
        const fresh = defaultsOf(claim);
        this.defaults = {
            id: (before.queuedResourceId ? fresh : kept).id,
            project: (before.project ? fresh : kept).project,
            zone: ((before.zone ?? before.zones) ? fresh : kept).zone,
            runtimes: history.runtimes,
        };
        this.plansBefore = plansFor(before, { ...kept, slots: history.slots, runtimes: history.runtimes });
        if (before.fallbacks ?? args.fallbacks ?? history.slots) {
            const zones = [{ zone: status.zone }, ...zoneEntries(before, kept)];
            const [{ zone } = status] = intersectionBy(zones, zoneEntries(args, this.defaults), "zone");
            this.defaults.slots = this.slotsFor(zone, history.slots ?? choicesOf(before));
        }
        this.plans = plansFor(args, this.defaults);
        this.adopted = history.adoptedMs > 0;
    }

    /** The immutable arguments that no longer fit a request of the state. */
    changedImmutables({ name, request }: Observation): string[] {
        const [before, after] = this.plansOf(name);
        if (!before || !after) {
            const [other = ""] = this.plans.map((plan) => plan.name);
            const moved = !this.plans.some((plan) => zoneOf(plan.name) === zoneOf(name));
            return [
                ...(projectOf(other) === projectOf(name) ? [] : ["project"]),
                ...(moved ? [this.args.zones ? "zones" : "zone"] : []),
                ...(this.plans.some((plan) => idOf(plan.name) === idOf(name))
                    ? []
                    : [before?.choice ? "fallbacks" : "queuedResourceId"]),
            ];
        }
        const changed = changedFields(before, after);
        if (!this.adopted || !request || changed.length === 0) return changed;
        // The program may come to declare what an adopted request has had all along, or stop doing so.
        return adoptionFit(this.args, after, request).mismatched.filter((path) => changed.includes(path));
    }

    /** The in-place entries that change for a request of the state. */
    changedEntries(name: string): string[] {
        const [before, after] = this.plansOf(name);
        if (!before || !after) return [];
        // On an adopted node, even a default is a change once it is declared.
        const declared = this.adopted ? difference(entryIds(after), entryIds(before)) : [];
        return [...changedEntryIds(before, after), ...declared];
    }

    /** Whether the race has gained or lost a candidate, or its order has changed. */
    get changesRace(): boolean {
        return (
            xor(...[this.plansBefore, this.plans].map((plans) => plans.map((it) => `${it.choice} ${it.name}`))).length >
            0
        );
    }

    /** Each choice takes the slot of an earlier one that asked for the same in this zone, or else a free one. */
    private slotsFor(zone: string, slotsBefore: number[]): number[] {
        const choices = choicesOf(this.args);
        const slots: (number | undefined)[] = choices.map(() => undefined);
        for (const [index, slot] of slotsBefore.entries()) {
            const before = this.plansBefore.find(({ name, choice }) => choice === index && zoneOf(name) === zone);
            const plans = plansFor(this.args, { ...this.defaults, slots: choices.map(() => slot) });
            const fits = plans.filter((plan) => plan.name === before?.name && changedFields(before, plan).length === 0);
            const choice = fits.map(({ choice = 0 }) => choice).find((choice) => slots[choice] === undefined);
            if (choice !== undefined) slots[choice] = slot;
        }
        const free = difference(union(slotsBefore, choices), slots) as number[];
        return slots.map((slot) => slot ?? free.shift() ?? 0);
    }

    /** A request's plan before the edit, and after. */
    plansOf(name: string): (Plan | undefined)[] {
        return [this.plansBefore, this.plans].map((plans) => plans.find((plan) => plan.name === name));
    }
}
