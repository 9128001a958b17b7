/**
 * The schema calls each resource a component, so the engine calls Construct for it. Construct registers no component:
 * it runs the constructor that a Node program runs, and answers with the URN and outputs of that custom resource.
 */
import * as pulumi from "@pulumi/pulumi";
import { ConstructResponse } from "@pulumi/pulumi/proto/provider_pb";
import type { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import type { JavaScriptValue } from "google-protobuf/google/protobuf/struct_pb";
import once from "lodash/once";
import pick from "lodash/pick";
import { optionsOf } from "./options";
import type { ConstructCall } from "./options";
import type { PackageSchema } from "./packageSchema";
import { awaitFeatureSupport, deserializeInputs, setParallelLimit, Struct } from "./sdk";
import type { Spelling } from "./spelling";

export type Declare = (name: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions) => pulumi.Resource;

export interface ConstructSettings {
    engineAddress: string;
    schema: PackageSchema;
    spelling: Spelling;
    /** The constructors, by type. */
    declarers: Record<string, Declare>;
}

/** Makes this process the SDK's program. The engine starts a plugin anew for each preview or update. */
async function joinRun(request: ConstructRequest, engineAddress: string): Promise<void> {
    pulumi.runtime.resetOptions(
        request.getProject(),
        request.getStack(),
        request.getParallel(),
        engineAddress,
        request.getMonitorendpoint(),
        request.getDryrun(),
        request.getOrganization(),
    );
    pulumi.runtime.setAllConfig(
        Object.fromEntries(request.getConfigMap().toArray()),
        request.getConfigsecretkeysList(),
    );
    setParallelLimit(request.getParallel());
    await awaitFeatureSupport();
}

/** The SDK reports some failures only as unhandled rejections, and leaves the resource pending for ever. */
function nextUnhandledError(): Promise<never> {
    const failed = new Promise<never>((_, reject) => process.on("unhandledRejection", reject));
    failed.catch(() => undefined);
    return failed;
}

/** `version` is that of the provider that the engine has started, so that the resources use it and not a second one. */
export function constructor(
    settings: ConstructSettings,
): (call: ConstructCall, version?: string) => Promise<ConstructResponse> {
    const { engineAddress, schema, spelling, declarers } = settings;
    const join = once((request: ConstructRequest) => joinRun(request, engineAddress));
    const unhandled = nextUnhandledError();

    // A resource that is an argument of another arrives as its URN.
    const declared = new Map<string, pulumi.Resource>();
    pulumi.runtime.registerResourceModule("tpu", "index", {
        construct: (_name, _type, urn) => declared.get(urn) ?? new pulumi.DependencyResource(urn),
    });

    async function construct(call: ConstructCall, version?: string): Promise<ConstructResponse> {
        const { request } = call;
        const type = request.getType();
        const declare = declarers[type];
        if (!declare) throw new Error(`A program cannot declare a ${type}.`);
        await join(request);

        const given = spelling.inputs(type, request.getInputs()?.toJavaScript() ?? {});
        const wire = Struct.fromJavaScript(given as Record<string, JavaScriptValue>);
        const args = await deserializeInputs(wire, request.getInputdependenciesMap());
        const resource = declare(request.getName(), args, { ...optionsOf(call, spelling), version });
        const urn = await new Promise<string>((resolve) => void resource.urn.apply(resolve));
        declared.set(urn, resource);

        const outputs = pick(resource, Object.keys(schema.resources[type]?.properties ?? {}));
        const state = await pulumi.runtime.serializeProperties(urn, outputs, { keepOutputValues: true });
        return new ConstructResponse().setUrn(urn).setState(Struct.fromJavaScript(state));
    }

    return (call, version) => Promise.race([construct(call, version), unhandled]);
}
