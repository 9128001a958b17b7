/** Connects `keep` to a real stack, and to Google. */
import { isDeepStrictEqual } from "node:util";
import memoize from "lodash/memoize";
import { readConfig } from "../../client/config";
import { endpointFor } from "../../client/endpoint";
import { transportTo } from "../../client/transport";
import { contextsFor } from "../../provider/context";
import type { Stack } from "../../stack";
import { displayName } from "../../stack/graph";
import { projectFolder } from "../../stack/project";
import { withPrivateFolder } from "../../system/temporary";
import { engineVersion, PulumiEngine } from "./engine/pulumi";
import { socketPathIn } from "./engine/socket";
import type { Log } from "./log";
import type { World } from "./world";

/** `force` ends every call and every refresh at once. It throws for a set-up that could not heal. */
export async function realWorld(stack: Stack, log: Log, force: AbortSignal): Promise<World> {
    await withPrivateFolder((folder) => Promise.resolve(socketPathIn(folder)));
    let state = stack.state;
    const engine = new PulumiEngine(stack.name, await engineVersion(), async () => (state = await stack.read()), force);
    let environment = await stack.environment();
    log.mask = (text) => environment.mask(state.mask(text));
    // A resource keeps its name when another of the same name is destroyed.
    const nameOf = memoize((urn: string) => displayName([...stack.state.resources, ...state.resources], urn));

    /** Google's library and gcloud read the process's own variables. It throws for a malformed one. */
    function openContexts(): ReturnType<typeof contextsFor> {
        Object.assign(process.env, environment.env);
        const config = readConfig();
        endpointFor({}, config);
        return contextsFor({
            config,
            stop: force,
            connect: (identity) => transportTo(endpointFor(identity, config)),
            log: (urn, level, text) => level === "warning" && log.note(`${nameOf(urn)}: ${text}`),
            flush: () => Promise.resolve(),
            readStack: () => Promise.resolve({ resources: state.resources, pending_operations: state.pending }),
        });
    }
    let contextFor = openContexts();
    let renewal: Promise<void> | undefined;
    async function renew(): Promise<void> {
        environment = await stack.environment();
        if (!isDeepStrictEqual({ ...process.env }, environment.env)) contextFor = openContexts();
    }

    return {
        engine,
        contextFor: (outputs) => contextFor(outputs),
        renewLogin: () => (renewal ??= renew().finally(() => (renewal = undefined))),
        mask: (text) => log.mask(text),
        projectFolder: projectFolder(),
        nameOf,
        emit: (event, message, tpu) => log.emit(event, message, tpu),
        note: (message) => log.note(message),
        pollScale: readConfig().pollScale,
    };
}
