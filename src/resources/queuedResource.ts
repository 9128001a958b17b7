import * as pulumi from "@pulumi/pulumi";
import { CLAIM_TYPE, QUEUED_RESOURCE_TYPE } from "../schema/contract";
import type { Props } from "../schema/contract";
import type { NodeStatus, RequestError, Worker } from "../schema/outputs";
import type { QueuedResourceArgs } from "./args";
import { TpuResource } from "./base";
import { Claim } from "./claim";
import { configuredIdentity } from "./config";
import { immutableMarkers, secretPathsIn, sendable } from "./inputs";
import { optionFaults } from "./options";
import { countWaiter } from "./parallelism";

/** An argument, as it was given. */
export type Echo<Key extends keyof QueuedResourceArgs> = pulumi.Output<pulumi.Unwrap<QueuedResourceArgs[Key]>>;

const OUTPUTS = [
    "name",
    "queuedResourceId",
    "project",
    "zone",
    "state",
    "stateInitiator",
    "error",
    "createTime",
    "nodes",
    "workers",
];
/** Pulumi gives a resource only the outputs whose keys it was registered with. */
const ECHOES = [
    ...["zones", "tpu", "node", "nodeId", "multiNodeParams", "multisliceParams", "spot", "bestEffort", "guaranteed"],
    ...["reservationName", "provisioningModel", "runDuration", "queueingPolicy", "waitFor", "onTimeout", "onEnded"],
    ...["adopt", "impersonateServiceAccount", "skipPreflight"],
];

/** As a promise, because an `Output` would make the resource depend on all of its parent's children. */
const urnOf = (name: string, type: string, parent: pulumi.Resource | undefined): Promise<string> =>
    new Promise((resolve) => void pulumi.createUrn(name, type, parent).apply(resolve));

function refuseEarly(name: string, args: Props, opts: pulumi.CustomResourceOptions): void {
    // The SDK drops these two keys, so the provider's check would never see them.
    const dropped = ["id", "urn"].filter((key) => args[key] !== undefined);
    const faults = [
        ...optionFaults(opts),
        ...dropped.map((key) => `${key}: is not an argument. The request's id is \`queuedResourceId\`.`),
    ];
    if (faults.length > 0) throw new pulumi.RunError(`QueuedResource "${name}": ${faults.join("\n")}`);
}

/**
 * A request for Cloud TPUs. `pulumi up` waits until it is granted and every worker's address is known, and replaces
 * it once it has been preempted or has failed. A wait that is cut short keeps its place for the next `pulumi up`.
 *
 * @example
 * const train = new tpu.QueuedResource("train", {
 *     zone: "us-east5-b",
 *     spot: true,
 *     node: { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" },
 * });
 */
export class QueuedResource extends TpuResource {
    /** The full resource name. A replacement may keep it, so dependents key on `createTime` or `nodes[].id`. */
    declare readonly name: pulumi.Output<string>;
    /** The request's id, given or generated. */
    declare readonly queuedResourceId: pulumi.Output<string>;
    /** The project, given or by default. */
    declare readonly project: pulumi.Output<string>;
    /** The zone; with `zones`, the granted one. */
    declare readonly zone: pulumi.Output<string>;
    /** Google's state at the last `up` or `refresh`, such as ACTIVE. DELETED if the resource has no request. */
    declare readonly state: pulumi.Output<string>;
    /** Who suspended the request: USER or SERVICE. */
    declare readonly stateInitiator: pulumi.Output<string | undefined>;
    /** Google's code and message, for a FAILED request. */
    declare readonly error: pulumi.Output<RequestError | undefined>;
    /** When the request was submitted, in RFC 3339. Every replacement has a new one. */
    declare readonly createTime: pulumi.Output<string>;
    /** The slices, in order. Empty before the grant. */
    declare readonly nodes: pulumi.Output<NodeStatus[]>;
    /** The workers of all slices, in order, with their addresses. Empty before the grant. */
    declare readonly workers: pulumi.Output<Worker[]>;

    declare readonly zones: Echo<"zones">;
    declare readonly tpu: Echo<"tpu">;
    declare readonly node: Echo<"node">;
    declare readonly nodeId: Echo<"nodeId">;
    declare readonly multiNodeParams: Echo<"multiNodeParams">;
    declare readonly multisliceParams: Echo<"multisliceParams">;
    declare readonly spot: Echo<"spot">;
    declare readonly bestEffort: Echo<"bestEffort">;
    declare readonly guaranteed: Echo<"guaranteed">;
    declare readonly reservationName: Echo<"reservationName">;
    declare readonly provisioningModel: Echo<"provisioningModel">;
    declare readonly runDuration: Echo<"runDuration">;
    declare readonly queueingPolicy: Echo<"queueingPolicy">;
    declare readonly waitFor: Echo<"waitFor">;
    declare readonly onTimeout: Echo<"onTimeout">;
    declare readonly onEnded: Echo<"onEnded">;
    declare readonly adopt: Echo<"adopt">;
    declare readonly impersonateServiceAccount: Echo<"impersonateServiceAccount">;
    declare readonly skipPreflight: Echo<"skipPreflight">;

    constructor(name: string, args: QueuedResourceArgs, opts: pulumi.CustomResourceOptions = {}) {
        const inputs = sendable(args ?? {}) as Props;
        refuseEarly(name, inputs, opts);
        const { create, delete: deleteLimit } = opts.customTimeouts ?? {};
        const identity = configuredIdentity();
        const program = {
            identity: {
                ...identity,
                impersonate: pulumi
                    .output(args?.impersonateServiceAccount)
                    .apply((given) => given?.trim() || identity.impersonate),
            },
            secretPaths: secretPathsIn(inputs),
            customTimeouts: { create, delete: deleteLimit },
            retained: opts.retainOnDelete,
        };
        const claim = new Claim(name, inputs, { ...program, urn: urnOf(name, CLAIM_TYPE, opts.parent) }, opts);
        const props = {
            ...Object.fromEntries([...OUTPUTS, ...ECHOES].map((key) => [key, undefined])),
            ...inputs,
            ...immutableMarkers(inputs),
            __claim: claim.facts(),
            __program: { ...program, urn: urnOf(name, QUEUED_RESOURCE_TYPE, opts.parent) },
        };
        // `--replace` and `replaceOnChanges` skip the provider's diff, which says the same.
        super("queuedResource", name, props, { ...opts, deleteBeforeReplace: true });

        if (inputs.waitFor !== "accepted") countWaiter();
        if (opts.parent?.getProvider("gcp:tpu:Any") && inputs.project === undefined) {
            void pulumi.log.warn(
                "The parent's gcp provider lends this resource neither its project nor its credentials. Set `project`.",
                this,
            );
        }
    }
}
