import * as pulumi from "@pulumi/pulumi";
import attempt from "lodash/attempt";
import isString from "lodash/isString";
import type { Props } from "../schema/props";
import { ARGUMENT_KEYS, OUTPUT_KEYS } from "../schema/fields";
import { isObject } from "../schema/json";
import { UNSENDABLE } from "../schema/unsendable";
import { isForPlugin, urnOf } from "./base";
import { Claim } from "./claim";
import { configuredIdentity, defaultLabels } from "./config";
import { declarations } from "./declared";
import { withDefaultLabels } from "./defaultLabels";
import { earlyCheck } from "./earlyCheck";
import type { QueuedResourceArgs } from "./generated/args";
import { QueuedResourceProperties } from "./generated/properties";
import { immutableMarkers, secretPathsIn } from "./inputs";
import { passOnInterrupt } from "./interrupt";
import { boundedHooks, optionFaults } from "./options";
import { countWaiter } from "./parallelism";
import { DROPPED_KEYS, isProtected } from "./sdk";
import { sendable } from "./sendable";

function refuseEarly(name: string, args: Props, opts: pulumi.CustomResourceOptions): void {
    const dropped = DROPPED_KEYS.filter((key) => args[key] !== undefined);
    const isPlain = isObject(args) && !(UNSENDABLE in args);
    const faults = [
        ...optionFaults(opts),
        ...(isPlain ? [] : ["The arguments must be a plain object, in { }. Each value in it may be an Output."]),
        ...dropped.map((key) => `${key}: is not an argument. The request's id is \`queuedResourceId\`.`),
    ];
    if (faults.length > 0) throw new pulumi.RunError(`QueuedResource "${name}": ${faults.join("\n")}`);
}

/**
 * A request for Cloud TPUs. `pulumi up` waits until the request is granted and every worker's address is known, and
 * replaces a request that has been preempted or has failed. If the wait is cut short, the request keeps its place in the
 * queue for the next `pulumi up`.
 *
 * @example
 * const train = new tpu.QueuedResource("train", {
 *     zone: "us-east5-b",
 *     spot: true,
 *     node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
 * });
 */
export class QueuedResource extends QueuedResourceProperties {
    constructor(name: string, args: QueuedResourceArgs, opts: pulumi.CustomResourceOptions = {}) {
        const given = sendable(args ?? {}) as Props;
        refuseEarly(name, given, opts);
        const inputs = withDefaultLabels(given, defaultLabels());
        earlyCheck.run?.(name, inputs);
        const { create, delete: deleteLimit } = opts.customTimeouts ?? {};
        const identity = configuredIdentity(inputs.project);
        const program = {
            identity: {
                ...identity,
                impersonate: pulumi
                    .output(inputs.impersonateServiceAccount as pulumi.Input<string | object | undefined>)
                    .apply((given) => (typeof given === "string" && given.trim()) || identity.impersonate),
            },
            // Under mocks there may be none.
            organization: [attempt(pulumi.getOrganization)].find(isString),
            secretPaths: secretPathsIn(inputs),
            customTimeouts: { create, delete: deleteLimit },
            retained: opts.retainOnDelete,
        };
        const claim = new Claim(
            name,
            inputs,
            {
                ...program,
                deletedWith: opts.deletedWith && true,
                underGcpProvider: opts.parent?.getProvider("gcp:tpu:Any") && true,
                urn: urnOf("claim", name, opts.parent),
            },
            opts,
        );
        const props = {
            // Pulumi gives a resource only the outputs whose keys it was registered with.
            ...Object.fromEntries([...OUTPUT_KEYS, ...ARGUMENT_KEYS].map((key) => [key, undefined])),
            ...inputs,
            ...immutableMarkers(inputs),
            __claim: claim.facts(),
            __program: {
                ...program,
                protected: (opts.protect ?? isProtected(opts.parent)) || undefined,
                urn: urnOf("queuedResource", name, opts.parent),
            },
        };
        // `--replace` and `replaceOnChanges` skip the provider's diff, which says the same.
        super("queuedResource", name, props, { ...opts, hooks: boundedHooks(opts), deleteBeforeReplace: true });

        declarations.set(this, { inputs, identity: program.identity });
        if (!isForPlugin()) passOnInterrupt();
        if (inputs.waitFor !== "accepted") countWaiter();
    }
}
