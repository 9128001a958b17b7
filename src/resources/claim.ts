import * as pulumi from "@pulumi/pulumi";
import type { ClaimFacts, Props } from "../provider/contract";
import { defaultOf } from "./config";
import { zoneNames } from "./inputs";
import { claimOptions } from "./options";
import { claimStub } from "./stub";

/** The private sibling of a queued resource. `provider/claim.ts` says what it is for. */
export class Claim extends pulumi.dynamic.Resource {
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
        super(claimStub, name, inputs, claimOptions(opts), "tpu", "Claim");
    }

    facts(): { [Key in keyof ClaimFacts]: pulumi.Output<ClaimFacts[Key]> } {
        const { id, defaultProject, defaultZone, locations, unlistable, names } = this;
        return { id, project: defaultProject, zone: defaultZone, locations, unlistable, names };
    }
}
