import * as pulumi from "@pulumi/pulumi";
import { CLAIM_TYPE, QUEUED_RESOURCE_TYPE } from "../schema/contract";

const TYPES = { queuedResource: QUEUED_RESOURCE_TYPE, claim: CLAIM_TYPE };

/**
 * A `pulumi.dynamic.Resource` that writes its provider's text itself. The SDK would serialize a closure to the same
 * effect, but loads a compiler to do so, on every run, and stores a text that differs between its versions.
 */
export abstract class TpuResource extends pulumi.CustomResource implements pulumi.dynamic.Resource {
    protected constructor(
        kind: keyof typeof TYPES,
        name: string,
        props: pulumi.Inputs,
        opts: pulumi.CustomResourceOptions,
    ) {
        // It names the package, not a path, so that the installed version runs wherever the project has moved to.
        const __provider = `exports.handler = require("pulumi-tpu/provider").${kind};\n`;
        super(TYPES[kind], name, { ...props, __provider }, opts);
    }
}

Object.setPrototypeOf(TpuResource.prototype, pulumi.dynamic.Resource.prototype);
