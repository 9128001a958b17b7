/** `keep`'s end of a refresh that lends it the lock. `provider/pulumi/lending.ts` is the other end. */
import { once, setMaxListeners } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { readKeyOf, type Write } from "../../../schema/keep";
import type { Resource } from "../../../stack/graph";
import { withPrivateFolder } from "../../../system/temporary";
import type { Engine } from "../world";

/** What macOS allows. A longer path would be cut, without a word. */
const MAX_SOCKET_PATH_BYTES = 103;

export function socketPathIn(folder: string): string {
    const path = join(folder, "s");
    if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return path;
    throw new Error(
        "The path of the temporary folder is too long for a socket. Set TMPDIR to a shorter one, such as /tmp.",
    );
}

/** The first `read` shows that the engine holds the lock. `work` runs once, and each `read` is answered when it has ended. */
export function answerReads(
    targets: Resource[],
    work: Parameters<Engine["lendLock"]>[1],
    refresh: (socketPath: string) => Promise<unknown>,
): Promise<void> {
    const lockLost = new AbortController();
    setMaxListeners(0, lockLost.signal);
    let working: Promise<Map<string, Write>> | undefined;

    async function answer(socket: Socket): Promise<void> {
        let isAnswered = false;
        socket.on("error", () => undefined).on("close", () => isAnswered || lockLost.abort());
        const [line] = (await once(createInterface({ input: socket }), "line")) as [string];
        const writes = await (working ??= work(lockLost.signal)).catch(() => undefined);
        const target = targets.find((it) => JSON.stringify(readKeyOf(it)) === line);
        isAnswered = true;
        socket.end(JSON.stringify(writes?.get(target?.urn ?? "") ?? {}));
    }

    return withPrivateFolder(async (folder) => {
        const path = socketPathIn(folder);
        const server = createServer((socket) => void answer(socket).catch(() => socket.destroy()));
        await once(server.listen(path), "listening");
        try {
            await refresh(path);
        } finally {
            lockLost.abort();
            server.close();
            await working?.catch(() => undefined);
        }
        if (!working)
            throw new Error("Pulumi's refresh read none of the TPU's resources. Is this pulumi-tpu the project's own?");
        await working;
    });
}
