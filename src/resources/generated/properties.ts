// Generated from src/schema by `npm run generate`. Do not edit.

import * as pulumi from "@pulumi/pulumi";
import type { NodeStatus, RequestError, Worker } from "../../schema/outputs";
import { TpuResource } from "../base";
import type { QueuedResourceArgs } from "./args";

export abstract class QueuedResourceProperties extends TpuResource {
    /** The full resource name. A replacement may keep the name, so key dependents on `createTime` or `nodes[].id`. */
    declare readonly name: pulumi.Output<string>;
    /** The request's id. It was given, or generated. */
    declare readonly queuedResourceId: pulumi.Output<string>;
    /** The request's project. It was given, or is the default. */
    declare readonly project: pulumi.Output<string>;
    /** The request's zone. With `zones`, this is the zone that granted the request. */
    declare readonly zone: pulumi.Output<string>;
    /** The type of TPU, such as "v6e-16"; with `fallbacks`, the granted type. */
    declare readonly acceleratorType: pulumi.Output<string>;
    /** The number of chips, over all slices. */
    declare readonly chips: pulumi.Output<number>;
    /** The kind of capacity: "on-demand", "spot", "best-effort", "guaranteed", "reserved" or "flex-start". */
    declare readonly tier: pulumi.Output<string>;
    /**
     * Google's state at the last read, or DELETED or WAITING_FOR_QUOTA if there is no request. `up`, `refresh` and a
     * look-up each read the state, such as ACTIVE. Google may add states.
     */
    declare readonly state: pulumi.Output<string>;
    /** Who suspended the request: USER or SERVICE. */
    declare readonly stateInitiator: pulumi.Output<string | undefined>;
    /** Google's reason for a FAILED request. */
    declare readonly error: pulumi.Output<RequestError | undefined>;
    /**
     * The time of submission. Key dependents on this or `nodes[].id`, as a replacement may keep `name`. The format is
     * RFC 3339.
     */
    declare readonly createTime: pulumi.Output<string>;
    /** The slices, in order. Empty before the grant. */
    declare readonly nodes: pulumi.Output<NodeStatus[]>;
    /** All slices' workers, in order. Empty before the grant. */
    declare readonly workers: pulumi.Output<Worker[]>;
    /** The argument `node`, as it was given. */
    declare readonly node: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["node"]>>;
    /** The argument `nodeId`, as it was given. */
    declare readonly nodeId: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["nodeId"]>>;
    /** The argument `multiNodeParams`, as it was given. */
    declare readonly multiNodeParams: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["multiNodeParams"]>>;
    /** The argument `multisliceParams`, as it was given. */
    declare readonly multisliceParams: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["multisliceParams"]>>;
    /** The argument `zones`, as it was given. */
    declare readonly zones: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["zones"]>>;
    /** The argument `tpu`, as it was given. */
    declare readonly tpu: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["tpu"]>>;
    /** The argument `spot`, as it was given. */
    declare readonly spot: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["spot"]>>;
    /** The argument `bestEffort`, as it was given. */
    declare readonly bestEffort: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["bestEffort"]>>;
    /** The argument `guaranteed`, as it was given. */
    declare readonly guaranteed: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["guaranteed"]>>;
    /** The argument `reservationName`, as it was given. */
    declare readonly reservationName: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["reservationName"]>>;
    /** The argument `provisioningModel`, as it was given. */
    declare readonly provisioningModel: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["provisioningModel"]>>;
    /** The argument `runDuration`, as it was given. */
    declare readonly runDuration: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["runDuration"]>>;
    /** The argument `queueingPolicy`, as it was given. */
    declare readonly queueingPolicy: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["queueingPolicy"]>>;
    /** The argument `fallbacks`, as it was given. */
    declare readonly fallbacks: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["fallbacks"]>>;
    /** The argument `waitFor`, as it was given. */
    declare readonly waitFor: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["waitFor"]>>;
    /** The argument `onTimeout`, as it was given. */
    declare readonly onTimeout: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["onTimeout"]>>;
    /** The argument `onEnded`, as it was given. */
    declare readonly onEnded: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["onEnded"]>>;
    /** The argument `onQuota`, as it was given. */
    declare readonly onQuota: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["onQuota"]>>;
    /** The argument `adopt`, as it was given. */
    declare readonly adopt: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["adopt"]>>;
    /** The argument `adoptFrom`, as it was given. */
    declare readonly adoptFrom: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["adoptFrom"]>>;
    /** The argument `impersonateServiceAccount`, as it was given. */
    declare readonly impersonateServiceAccount: pulumi.Output<
        pulumi.Unwrap<QueuedResourceArgs["impersonateServiceAccount"]>
    >;
    /** The argument `skipPreflight`, as it was given. */
    declare readonly skipPreflight: pulumi.Output<pulumi.Unwrap<QueuedResourceArgs["skipPreflight"]>>;
}
