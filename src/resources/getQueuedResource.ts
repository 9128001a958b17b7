import * as pulumi from "@pulumi/pulumi";
import memoize from "lodash/memoize";
import { readConfig } from "../client/config";
import type * as Inspect from "../provider/request/report/inspect";
import type { RequestStatus } from "../schema/outputs";
import { configuredIdentity, defaultOf } from "./config";
import type { Optional } from "./inputTypes";

export interface GetQueuedResourceArgs {
    /** The request's project. The default is that of `QueuedResource`: `gcp:project`, then the environment. */
    project?: string;
    /** The request's zone. The default is that of `QueuedResource`: `gcp:zone`, then the environment. */
    zone?: string;
    /** The request's id. */
    queuedResourceId: string;
}

export interface GetQueuedResourceOutputArgs {
    /** The request's project. The default is that of `QueuedResource`: `gcp:project`, then the environment. */
    project?: Optional<string>;
    /** The request's zone. The default is that of `QueuedResource`: `gcp:zone`, then the environment. */
    zone?: Optional<string>;
    /** The request's id. */
    queuedResourceId: pulumi.Input<string>;
}

const inspectorFor = memoize((_emulatorHost?: string): Inspect.Inspector => {
    // Google's client takes a while to load, and most programs never need it.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const inspect = require("../provider/request/report/inspect") as typeof Inspect;
    return new inspect.Inspector(readConfig());
});

/** Looks up a request as it is now, without managing it or waiting for it. Fails if the request does not exist. */
export async function getQueuedResource(args: GetQueuedResourceArgs): Promise<RequestStatus> {
    const project = args.project || defaultOf("project") || undefined;
    const zone = args.zone || defaultOf("zone") || undefined;
    const inspector = inspectorFor(readConfig().emulatorHost);
    return (await inspector.lookUp({ ...args, project, zone }, configuredIdentity(project), true)).status;
}

/** `getQueuedResource`, for arguments that are outputs. */
export const getQueuedResourceOutput = (args: GetQueuedResourceOutputArgs): pulumi.Output<RequestStatus> =>
    pulumi.output(args).apply(getQueuedResource);
