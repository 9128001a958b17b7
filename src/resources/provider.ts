import * as pulumi from "@pulumi/pulumi";
import { TYPES } from "../schema/resourceTypes";

const [PACKAGE = ""] = TYPES.dynamic.queuedResource.split(":");

/**
 * The provider of TPUs and Commands, for a stack that sets `pulumi:disable-default-providers`. It has no settings.
 * Declare one in a stack: it takes the place of the default provider, so that no TPU of the stack is replaced.
 *
 * @example
 * const provider = new tpu.Provider("tpu");
 * new tpu.QueuedResource("train", args, { provider });
 */
export class Provider extends pulumi.ProviderResource {
    constructor(name: string, opts: pulumi.ResourceOptions = {}) {
        const aliases = [{ name: "default", parent: pulumi.rootStackResource }, ...(opts.aliases ?? [])];
        super(PACKAGE, name, {}, { ...opts, aliases });
    }
}
