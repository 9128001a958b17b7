/** What an edit of the program means for the requests in the state. It compares inputs, not the service's echo. */
import difference from "lodash/difference";
import { idOf, locationOf, projectOf, zoneOf } from "../../client/names";
import type { ClaimFacts, Props } from "../../schema/contract";
import { parseArgs, tryParse } from "../../schema/schema";
import type { Args } from "../../schema/schema";
import * as values from "../../schema/values";
import type { Stored } from "./state";
import { fitOf } from "./adoption";
import { changedFields } from "./immutables";
import { changedEntryIds, entryIds } from "./inPlace";
import type { Sighting } from "./phase";
import { plansFor } from "./plan";
import type { Defaults, Plan } from "./plan";

/** A default that is missing or not known yet is `""`, which equals no real name. */
export function claimDefaults(inputs: Props): Defaults {
    const { id, project, zone } = (inputs.__claim ?? {}) as Partial<ClaimFacts>;
    return {
        id: tryParse(values.resourceId, id) ?? "",
        project: tryParse(values.project, project) ?? "",
        zone: tryParse(values.zone, zone) ?? "",
    };
}

export const storedDefaults = ({ status }: Stored): Defaults => ({
    id: status.queuedResourceId,
    project: status.project,
    zone: status.zone,
});

export class Edit {
    readonly before: Args;
    /** What was left out before stays as it is, even under a new claim. What is newly left out takes the default. */
    readonly defaults: Defaults;
    readonly plansBefore: Plan[];
    readonly plans: Plan[];

    constructor(
        private readonly stored: Stored,
        news: Props,
        readonly args: Args,
    ) {
        const before = (this.before = parseArgs(stored.inputs));
        const [kept, fresh] = [storedDefaults(stored), claimDefaults(news)];
        this.defaults = {
            id: (before.queuedResourceId ? fresh : kept).id,
            project: (before.project ? fresh : kept).project,
            zone: ((before.zone ?? before.zones) ? fresh : kept).zone,
        };
        this.plansBefore = plansFor(before, kept);
        this.plans = plansFor(args, this.defaults);
    }

    /** The immutable arguments that no longer fit a request of the state. */
    misfits({ name, request }: Sighting): string[] {
        const [before, after] = this.pair(name);
        if (!before || !after) {
            const [other = ""] = this.plans.map((plan) => plan.name);
            const moved = !this.plans.some((plan) => zoneOf(plan.name) === zoneOf(name));
            return [
                ...(projectOf(other) === projectOf(name) ? [] : ["project"]),
                ...(moved ? [this.args.zones ? "zones" : "zone"] : []),
                ...(idOf(other) === idOf(name) ? [] : ["queuedResourceId"]),
            ];
        }
        const changed = changedFields(before, after);
        if (!this.stored.notes.adopted || !request || changed.length === 0) return changed;
        // The program may come to declare what an adopted request has had all along, or stop doing so.
        return fitOf(this.args, after, request).mismatched.filter((path) => changed.includes(path));
    }

    /** The in-place entries that change for a request of the state. */
    entries(name: string): string[] {
        const [before, after] = this.pair(name);
        if (!before || !after) return [];
        // On an adopted node, even a default is a change once it is declared.
        const declared = this.stored.notes.adopted ? difference(entryIds(after), entryIds(before)) : [];
        return [...changedEntryIds(before, after), ...declared];
    }

    /** Whether zones were added or taken out. */
    get zonesChanged(): boolean {
        const locations = (plans: Plan[]): string =>
            plans
                .map(({ name }) => locationOf(name))
                .sort()
                .join();
        return locations(this.plansBefore) !== locations(this.plans);
    }

    private pair(name: string): (Plan | undefined)[] {
        return [this.plansBefore, this.plans].map((plans) => plans.find((plan) => plan.name === name));
    }
}
