/** The provider's host in a real run: Google on one side, and on the other the engine that started this process. */
import { setMaxListeners } from "node:events";
import { existsSync, lstatSync, rmSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import memoize from "lodash/memoize";
import pLimit from "p-limit";
import { toHttp } from "../../client/calls";
import { readConfig } from "../../client/config";
import { transportTo } from "../../client/transport";
import { endpointFor } from "../../client/endpoint";
import type { ProgramFacts } from "../../schema/contract";
import { interruptFileName } from "../../schema/stopFiles";
import { openStack } from "../../stack";
import { pulumiJson } from "../../stack/pulumi";
import type { CommandHost } from "../command/context";
import type { StackExport } from "../request/state/stack";
import { engineLog } from "./sdk";

const WATCH_MS = 500;

/** The process outlives `kill -9` of the engine. Nothing would record what it did, and a new run may be at work. */
function exitIfOrphaned(engineAddress: string): Promise<void> {
    const { hostname, port } = new URL(`http://${engineAddress}`);
    return new Promise((resolve) => {
        const socket = connectTcp(Number(port), hostname, () => socket.destroy());
        socket.on("error", ({ code }: NodeJS.ErrnoException) => code === "ECONNREFUSED" && process.exit(1));
        socket.on("close", () => resolve());
    });
}

/** Whether the program has passed on a Ctrl-C. An earlier run may have had the same address, and another user may write there. */
function takeInterrupt(engineAddress: string): boolean {
    const file = join(tmpdir(), interruptFileName(engineAddress));
    const found = lstatSync(file, { throwIfNoEntry: false });
    if (!found || found.uid !== (process.getuid?.() ?? found.uid)) return false;
    rmSync(file, { force: true });
    return found.mtimeMs >= performance.timeOrigin;
}

/** A stack in a folder or a bucket has no real organization. */
function stackNameOf({ urn, organization = "organization" }: ProgramFacts): string {
    const [, stack = "", project] = /^urn:pulumi:(.+?)::(.+?)::/.exec(urn) ?? [];
    return organization === "organization" ? stack : `${organization}/${project}/${stack}`;
}

/** An export takes no lock, and leaves secrets encrypted. */
async function exportStack(program: ProgramFacts): Promise<StackExport | undefined> {
    const flags = [`--stack=${stackNameOf(program)}`];
    return (await pulumiJson<{ deployment?: StackExport }>(["stack", "export"], flags)).deployment;
}

/** A passphrase that was typed at Pulumi's prompt does not reach this process. */
const readSecrets = (program: ProgramFacts): Promise<string[] | undefined> =>
    openStack(stackNameOf(program)).then(
        ({ state }) => state.hiddenForms,
        () => undefined,
    );

/** Aborting `stop` ends every wait. */
export function engineHost(engineAddress: string, stop = new AbortController()): CommandHost {
    const config = readConfig();
    setMaxListeners(0, stop.signal);
    const oneAtATime = pLimit(1);
    let nextExport: Promise<StackExport | undefined> | undefined;

    setInterval(() => {
        void exitIfOrphaned(engineAddress);
        if (takeInterrupt(engineAddress) || existsSync(config.stopFile ?? "")) stop.abort();
    }, WATCH_MS).unref();

    const engine = engineLog(engineAddress);
    function warnOfUnreadStack({ urn }: ProgramFacts, { message }: Error): undefined {
        engine.log(urn, "warning", `The stack's state could not be read. ${message}`);
    }

    return {
        ...engine,
        readSecrets: memoize(readSecrets, stackNameOf),
        config,
        stop: stop.signal,
        connect(identity) {
            const transport = transportTo(endpointFor(identity, config));
            return async (call) => {
                if (toHttp(call).method !== "GET") await exitIfOrphaned(engineAddress);
                return transport(call);
            };
        },
        // Steps share an export, but never one that began before they asked: it may lack their own pending create.
        readStack: (program) =>
            (nextExport ??= oneAtATime(() => {
                nextExport = undefined;
                return exportStack(program).catch((error: Error) => warnOfUnreadStack(program, error));
            })),
    };
}
