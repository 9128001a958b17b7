/**
 * `pulumi-tpu/provider`. Stacks hold code that requires this module and calls these two exports, so both stay for ever.
 * It is not for use in programs.
 */
import once from "lodash/once";
import { engineHost } from "./pulumi/engineHost";
import { createProviders } from "./pulumi/protocol";
import type { Provider } from "./pulumi/protocol";

/** The engine's address is the last argument of the provider process. */
const providers = once(() => createProviders(engineHost(process.argv.at(-1) ?? "")));

export const queuedResource = (): Provider => providers().queuedResource;
export const claim = (): Provider => providers().claim;
