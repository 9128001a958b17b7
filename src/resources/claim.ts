import * as pulumi from "@pulumi/pulumi";
import type { ClaimFacts } from "../schema/contract";
import type { Props } from "../schema/props";
import { TpuResource } from "./base";
import { defaultOf } from "./config";
import { whenKnown, zoneNames } from "./inputs";
import { claimOptions } from "./options";

/** The private sibling of a queued resource. `provider/request/claim/names.ts` says what it is for. */
export class Claim extends TpuResource {
    declare private readonly defaultProject: pulumi.Output<string>;
    declare private readonly defaultZone: pulumi.Output<string>;
    declare private readonly locations: pulumi.Output<string[]>;
    declare private readonly unlistable: pulumi.Output<Record<string, string>>;
    declare private readonly names: pulumi.Output<Record<string, boolean>>;

    constructor(name: string, args: Props, program: Props, opts: pulumi.CustomResourceOptions) {
        const inputs = {
            name,
            project: args.project,
            zone: args.zone,
            zones: zoneNames(args.zones),
            fallbackCount: whenKnown(args.fallbacks, (all) => (Array.isArray(all) ? all.length : undefined)),
            queuedResourceId: args.queuedResourceId,
            defaultProject: typeof args.project === "string" && args.project ? "" : defaultOf("project"),
            defaultZone:
                (typeof args.zone === "string" && args.zone) || (Array.isArray(args.zones) && args.zones.length > 0)
                    ? ""
                    : defaultOf("zone"),
            __program: program,
            locations: undefined,
            unlistable: undefined,
            names: undefined,
        };
        super("claim", name, inputs, claimOptions(opts));
    }

    facts(): { [Key in keyof ClaimFacts]: pulumi.Output<ClaimFacts[Key]> } {
        const { id, defaultProject, defaultZone, locations, unlistable, names } = this;
        return { id, project: defaultProject, zone: defaultZone, locations, unlistable, names };
    }
}
