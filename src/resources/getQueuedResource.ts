import * as pulumi from "@pulumi/pulumi";
import type { RequestStatus } from "../schema/outputs";
import { configuredIdentity, defaultOf } from "./config";
import type { Optional } from "./inputTypes";

export interface GetQueuedResourceArgs {
    /** Defaults as for `QueuedResource`. */
    project?: string;
    /** Defaults as for `QueuedResource`. */
    zone?: string;
    /** The request's id. */
    queuedResourceId: string;
}

export interface GetQueuedResourceOutputArgs {
    /** Defaults as for `QueuedResource`. */
    project?: Optional<string>;
    /** Defaults as for `QueuedResource`. */
    zone?: Optional<string>;
    /** The request's id. */
    queuedResourceId: pulumi.Input<string>;
}

/** Looks up a request as it is now, without managing it or waiting for it. Fails if there is none. */
export async function getQueuedResource(args: GetQueuedResourceArgs): Promise<RequestStatus> {
    // Google's client takes a while to load, and most programs never need it.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { lookUpStatus } = require("../provider/operations/lookup") as typeof import("../provider/operations/lookup");
    const project = args.project || defaultOf("project") || undefined;
    const zone = args.zone || defaultOf("zone") || undefined;
    return lookUpStatus({ ...args, project, zone }, configuredIdentity());
}

/** `getQueuedResource`, for arguments that are outputs. */
export const getQueuedResourceOutput = (args: GetQueuedResourceOutputArgs): pulumi.Output<RequestStatus> =>
    pulumi.output(args).apply(getQueuedResource);
