/** A refresh that `keep` has started lends it the stack's lock, and one write. Each `read` only asks `keep` what to store. */
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { readKey, type Write } from "../../schema/keep";
import type { Provider } from "./step";

/** If `keep` is gone, the state stays as it is, and the refresh ends and releases the lock. */
function askKeep(socketPath: string, key: string): Promise<Partial<Write>> {
    const socket = connect(socketPath);
    socket.write(`${JSON.stringify(key)}\n`);
    return (json(socket) as Promise<Partial<Write>>).catch(() => ({}));
}

const refuse = (): Promise<never> => Promise.reject(new Error("A refresh that `keep` starts takes no other step."));

/** It needs none of the provider's own code, which would take a good part of a second to load. */
export const lendingProvider = (kind: string, socketPath: string): Provider => ({
    async read(id, olds = {}) {
        const { outputs = olds, inputs } = await askKeep(socketPath, readKey(kind, id, olds));
        return { id, props: outputs, inputs };
    },
    diff: () => Promise.resolve({ changes: false }),
    check: refuse,
    create: refuse,
    update: refuse,
    delete: refuse,
});
