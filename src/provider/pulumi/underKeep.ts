/** How the providers differ in the runs of Pulumi that `keep` starts. */
import mapValues from "lodash/mapValues";
import type { Config } from "../../client/config";
import type { Kind } from "../../schema/resourceTypes";
import { digestOf, openCommand, openCommandArgs } from "../command/state";
import { lendingProvider } from "./lending";
import type { Provider } from "./step";

type Providers = Record<Kind, Provider>;

/** `keep`'s preview asks only whether the program still declares what was applied. With no `changes`, the engine compares inputs. */
const comparingOnly = ({ queuedResource, claim, command }: Providers): Providers => ({
    claim: { ...claim, diff: () => Promise.resolve({ changes: false }) },
    queuedResource: { ...queuedResource, diff: () => Promise.resolve({}) },
    command: {
        ...command,
        diff(_, olds, news) {
            const { state, __run, __files, __command } = openCommand(olds);
            const args = openCommandArgs(news);
            if (!args || !__run || state === "waiting") return Promise.resolve({});
            return Promise.resolve({ changes: digestOf(args, __files?.hash, __command) !== __run.digest });
        },
    },
});

/** A TPU may depend on one that has been healed. No preview has shown the user its replace. */
const withoutReplaces = (provider: Provider): Provider => ({
    ...provider,
    async diff(id, olds, news) {
        const result = await provider.diff(id, olds, news);
        if (!result.replaces?.length) return result;
        throw new Error("This TPU would have to be replaced, which `keep` leaves to `pulumi up`.");
    },
});

export function underKeep(providers: Providers, { keepRun, keepSocket }: Config): Providers {
    if (keepSocket) return mapValues(providers, (_, kind) => lendingProvider(kind, keepSocket));
    if (keepRun === "preview") return comparingOnly(providers);
    return keepRun ? { ...providers, queuedResource: withoutReplaces(providers.queuedResource) } : providers;
}
