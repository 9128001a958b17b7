/** Puts the inputs that a mock gets through the provider's own check. */
import * as pulumi from "@pulumi/pulumi";
import cloneDeepWith from "lodash/cloneDeepWith";
import { readConfig } from "../client/config";
import { isPending } from "../resources/inputs";
import { isUnknown } from "../resources/sdk";
import { argumentFaults } from "../schema/faults";
import { argumentsOf } from "../schema/schema";
import { UNKNOWN } from "../schema/props";
import type { Props } from "../schema/props";
import { createProviders } from "../provider/pulumi/dynamic";

const providers = createProviders({
    config: readConfig({}),
    connect: () => () => Promise.reject(new Error("Mocks make no call to the TPU API.")),
    log: () => undefined,
    flush: () => Promise.resolve(),
    stop: new AbortController().signal,
    readStack: () => Promise.resolve(undefined),
});

/** A mock gets secrets wrapped and unknowns as objects. */
export const asProviderSees = (inputs: unknown): Props =>
    cloneDeepWith(inputs, (value: unknown) => {
        if (pulumi.runtime.isRpcSecret(value)) return asProviderSees(pulumi.runtime.unwrapRpcSecret(value));
        return isUnknown(value) ? UNKNOWN : undefined;
    }) as Props;

const faultError = (kind: keyof typeof providers, name: string, faults: string[]): Error =>
    new Error(`${kind === "command" ? "Command" : "QueuedResource"} "${name}": ${faults.join("\n")}`);

/** Throws for what is wrong with a `QueuedResource`'s plain arguments. What an `Output` holds is checked later. */
export function refuseKnownFaults(name: string, inputs: Props): void {
    const known = cloneDeepWith(inputs, (value: unknown) => (isPending(value) ? UNKNOWN : undefined)) as Props;
    const faults = argumentFaults(argumentsOf(known), { project: UNKNOWN, zone: UNKNOWN });
    if (faults.length > 0) throw faultError("queuedResource", name, faults);
}

export async function checkFaults(kind: keyof typeof providers, inputs: Props): Promise<string[]> {
    // The check looks nothing up for inputs that have not changed, and does not judge locations that are unknown.
    const unchanged = { ...inputs, __claim: { ...(inputs.__claim as Props), locations: UNKNOWN } };
    const olds = kind === "claim" ? {} : unchanged;
    const { failures = [] } = await providers[kind].check(olds, unchanged);
    return failures.map(({ reason }) => reason);
}

/**
 * Faults become one unhandled rejection, which fails the test. If the mock threw, the SDK would make a rejection of each
 * of the resource's outputs.
 */
export async function passesCheck(kind: keyof typeof providers, name: string, inputs: Props): Promise<boolean> {
    const faults = await checkFaults(kind, inputs);
    if (faults.length > 0) void Promise.reject(faultError(kind, name, faults));
    return faults.length === 0;
}
