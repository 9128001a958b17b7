/** Puts the inputs that a mock gets through the provider's own check. */
import * as pulumi from "@pulumi/pulumi";
import cloneDeepWith from "lodash/cloneDeepWith";
import { readConfig } from "../client/config";
import { isUnknown } from "../resources/sdk";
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

export async function refuseFaults(kind: keyof typeof providers, name: string, inputs: Props): Promise<void> {
    // The check looks nothing up for inputs that have not changed, and does not judge locations that are unknown.
    const unchanged = { ...inputs, __claim: { ...(inputs.__claim as Props), locations: UNKNOWN } };
    const olds = kind === "claim" ? {} : unchanged;
    const { failures = [] } = await providers[kind].check(olds, unchanged);
    if (failures.length === 0) return;
    throw new Error(
        `${kind === "command" ? "Command" : "QueuedResource"} "${name}": ${failures.map(({ reason }) => reason).join("\n")}`,
    );
}
