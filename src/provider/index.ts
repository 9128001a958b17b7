/**
 * `pulumi-tpu/provider`. Stacks hold code that requires this module and calls its exports, so they stay for ever.
 * It is not for use in programs.
 */
import once from "lodash/once";
import { readConfig } from "../client/config";
import type { Kind } from "../schema/resourceTypes";
import { lendingProvider } from "./pulumi/lending";
import type { Provider } from "./pulumi/step";

/* eslint-disable @typescript-eslint/no-require-imports -- A heal waits for each refresh, which needs none of these. */
const providers = once(() => {
    const { createProviders } = require("./pulumi/dynamic") as typeof import("./pulumi/dynamic");
    const { engineHost } = require("./pulumi/engineHost") as typeof import("./pulumi/engineHost");
    const { engineAddress } = require("./pulumi/sdk") as typeof import("./pulumi/sdk");
    return createProviders(engineHost(engineAddress()));
});

function providerOf(kind: Kind): Provider {
    const { keepSocket } = readConfig();
    return keepSocket ? lendingProvider(kind, keepSocket) : providers()[kind];
}

export const queuedResource = (): Provider => providerOf("queuedResource");
export const claim = (): Provider => providerOf("claim");
export const command = (): Provider => providerOf("command");
