import * as pulumi from "@pulumi/pulumi";
import { TYPES } from "../schema/resourceTypes";
import { typeIn } from "../schema/urns";
import type { Adapter, Kind } from "../schema/resourceTypes";
import { showEarlierOutputs } from "./earlierOutputs";

let adapter: Adapter = "dynamic";

/** The plugin's process runs these same constructors, on behalf of a program in another language. */
export function declareForPlugin(): void {
    adapter = "plugin";
}

export const isForPlugin = (): boolean => adapter === "plugin";

export const typeOf = (kind: Kind): string => TYPES[adapter][kind];

/** As a promise, because an `Output` would make the resource depend on all of its parent's children. */
export async function urnOf(kind: Kind, name: string, parent: pulumi.Resource | undefined): Promise<string> {
    const parentUrn = parent && (await promiseOf(parent.urn));
    // The stack's type is no part of its children's URNs, which `createUrn` overlooks.
    const isNested = parentUrn !== undefined && typeIn(parentUrn) !== "pulumi:pulumi:Stack";
    return promiseOf(pulumi.createUrn(name, typeOf(kind), isNested ? parent : undefined));
}

const promiseOf = (urn: pulumi.Output<string>): Promise<string> => new Promise((resolve) => void urn.apply(resolve));

/**
 * A `pulumi.dynamic.Resource` that writes its provider's text itself. The SDK would serialize a closure to the same
 * effect, but loads a compiler to do so, on every run, and stores a text that differs between its versions.
 */
export abstract class TpuResource extends pulumi.CustomResource implements pulumi.dynamic.Resource {
    protected constructor(kind: Kind, name: string, props: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
        // It names the package, not a path, so that the installed version runs wherever the project has moved to.
        const __provider = `exports.handler = require("pulumi-tpu/provider").${kind};\n`;
        super(typeOf(kind), name, adapter === "dynamic" ? { ...props, __provider } : props, opts);
        showEarlierOutputs(this);
    }
}

Object.setPrototypeOf(TpuResource.prototype, pulumi.dynamic.Resource.prototype);
