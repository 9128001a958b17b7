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
import update from "lodash/update";
import { packageSchema } from "../../../schema/packageSchema";
import type { Spelling } from "../../../schema/spelling";
import { failureGuard } from "./failures";
import { optionsOf } from "./options";
import { awaitFeatureSupport, deserializeInputs, setParallelLimit, Struct } from "./sdk";
import { ENGINE_TOO_OLD, isEngineOld } from "./versions";

export type Declare = (name: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions) => pulumi.Resource;

export interface ConstructSettings {
    engineAddress: string;
    spelling: Spelling;
    /** Whether calls go to the emulator, whose TPUs cost nothing to lose. */
    isEmulated: boolean;
    /** The constructors, by type. */
    declarers: Record<string, Declare>;
}

/** Makes this process the SDK's program. The engine starts a plugin anew for each preview or update. */
async function joinRun(request: ConstructRequest, { engineAddress, isEmulated }: ConstructSettings): Promise<void> {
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
    const [isOld] = await Promise.all([isEngineOld(engineAddress), awaitFeatureSupport()]);
    if (isOld && !isEmulated) throw new Error(ENGINE_TOO_OLD);
    if (isOld) await pulumi.log.warn(ENGINE_TOO_OLD);
}

/**
 * Outside a preview, the outputs of a resource that failed or was skipped reach the program as nulls, and not as unknowns.
 * A list is sent empty then: were a loop over `workers` to end the program, no other TPU would get its turn.
 */
async function stateOf(resource: pulumi.Resource, type: string): Promise<InstanceType<typeof Struct>> {
    const { properties = {}, required = [] } = packageSchema.resources[type] ?? {};
    const outputs = pick(resource, Object.keys(properties));
    const state = await pulumi.runtime.serializeProperties(type, outputs, { keepOutputValues: true });
    const lists = pulumi.runtime.isDryRun() ? [] : required.filter((key) => properties[key]?.items);
    for (const key of lists) update(state, [key, "value"], (value: unknown) => value ?? []);
    return Struct.fromJavaScript(state);
}

export function constructor(
    settings: ConstructSettings,
    cancelled: AbortSignal,
): (request: ConstructRequest) => Promise<ConstructResponse> {
    const { spelling, declarers } = settings;
    const join = once((request: ConstructRequest) => joinRun(request, settings));
    const guarded = failureGuard(cancelled);

    // A resource that is an argument of another arrives as its URN.
    const declared = new Map<string, pulumi.Resource>();
    pulumi.runtime.registerResourceModule("tpu", "index", {
        construct: (_name, _type, urn) => declared.get(urn) ?? new pulumi.DependencyResource(urn),
    });

    async function construct(request: ConstructRequest): Promise<ConstructResponse> {
        const type = request.getType();
        const declare = declarers[type];
        if (!declare) throw new Error(`A program cannot declare a ${type}.`);
        await join(request);

        const given = spelling.inputs(type, request.getInputs()?.toJavaScript() ?? {});
        const wire = Struct.fromJavaScript(given as Record<string, JavaScriptValue>);
        const args = await deserializeInputs(wire, request.getInputdependenciesMap());
        const resource = declare(request.getName(), args, optionsOf(request, spelling));
        const urn = await new Promise<string>((resolve) => void resource.urn.apply(resolve));
        declared.set(urn, resource);

        return new ConstructResponse().setUrn(urn).setState(await stateOf(resource, type));
    }

    return (request) => guarded(() => construct(request));
}
