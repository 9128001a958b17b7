/**
 * `pulumi-tpu/provider`. Stacks hold code that requires this module and calls its exports, so they stay for ever.
 * It is not for use in programs.
 */
import once from "lodash/once";
import { createProviders } from "./pulumi/dynamic";
import { engineHost } from "./pulumi/engineHost";
import { engineAddress } from "./pulumi/sdk";
import type { Provider } from "./pulumi/step";

const providers = once(() => createProviders(engineHost(engineAddress())));

export const queuedResource = (): Provider => providers().queuedResource;
export const claim = (): Provider => providers().claim;
export const command = (): Provider => providers().command;
