/** The provider as a plugin, for programs in any language. It holds no rule: see `docs/architecture.md`. */
import { kindOf } from "../../../schema/resourceTypes";
import { typeIn } from "../../../schema/urns";
import { CAMEL_CASE, PYTHON } from "../../../schema/spelling";
import type { Host } from "../../context";
import { createProviders } from "../dynamic";
import { engineHost } from "../engineHost";
import { engineAddress as addressOfEngine } from "../sdk";
import type { Declare } from "./construct";
import { languageOf } from "./language";
import { serve } from "./serve";
import type { Resource } from "./steps";
import { checkSdk } from "./versions";

/** Serves until the engine ends the process. The engine's address is the last argument, and it reads the port. */
export async function runPlugin(declarers: Record<string, Declare>): Promise<void> {
    checkSdk();
    const engineAddress = addressOfEngine();
    const spelling = languageOf(process.cwd()) === "python" ? PYTHON : CAMEL_CASE;
    const stop = new AbortController();
    const engine = engineHost(engineAddress, stop);
    // What a Command reports quotes its workers' output, which stays as it is.
    const respell = (urn: string, text: string): string =>
        kindOf(typeIn(urn)) === "command" ? text.replace(/`ssh\.\w+`/g, spelling.message) : spelling.message(text);
    const host: Host = { ...engine, log: (urn, level, text) => engine.log(urn, level, respell(urn, text)) };
    const providers = createProviders(host);

    function resourceFor(urn: string): Resource {
        const kind = kindOf(typeIn(urn));
        if (!kind) throw new Error(`pulumi-tpu has no resource of the type ${typeIn(urn)}.`);
        return { provider: providers[kind], refusal: spelling.message, failure: (text) => respell(urn, text) };
    }

    // Later commands know the plugin's name, and so start its executable in place of the SDK's runner.
    const isBeingAdded = /\brun-plugin\b/.test(process.argv[1] ?? "");
    const port = await serve({
        engineAddress,
        spelling,
        isEmulated: engine.config.emulatorHost !== undefined,
        declarers,
        resourceFor,
        cancel: () => stop.abort(),
        isBeingAdded,
    });
    console.log(String(port));
}
