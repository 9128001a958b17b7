/** The workers that the flags choose, and the login that they ask for. */
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import pickBy from "lodash/pickBy";
import { userName } from "../../schema/command";
import { cleanKey } from "../../ssh/keyFile";
import type { Access } from "../../ssh/routes";
import type { SshTargets } from "../../ssh/session";
import type { AccessFlags } from "./flags";
import type { SshOverrides, StackItem } from "./stack";

/** A file that OpenSSH can read is used where it is, as ssh-agent may hold its passphrase. */
async function keyIn(identity: string): Promise<Pick<Access, "keyFile" | "privateKey">> {
    const text = await readFile(identity, "utf8").catch((cause: unknown) => {
        throw new Error(`--identity: there is no readable ${resolve(identity)}. Give the path of a private key.`, {
            cause,
        });
    });
    return text === cleanKey(text) ? { keyFile: resolve(identity) } : { privateKey: text };
}

/** The flags outrank the `ssh` argument of a Command. */
export async function loginFor({
    user,
    identity,
    internalIp,
    iap,
}: AccessFlags): Promise<{ overrides: SshOverrides; key: Partial<Access> }> {
    const fault = userName.optional().safeParse(user).error?.issues[0]?.message;
    if (fault) throw new Error(`--user ${fault}`);
    const key = identity === undefined ? {} : await keyIn(identity);
    return { overrides: pickBy({ user: user?.trim(), internalIp, iap }), key };
}

export async function workersWith(item: StackItem, flags: AccessFlags): Promise<SshTargets> {
    const { overrides, key } = await loginFor(flags);
    const workers = await item.workers(overrides);
    if (workers.targets.length === 0)
        throw new Error(`"${item.name}" has no workers now. Run \`pulumi-tpu status\` to see the TPU's state.`);
    return { ...workers, access: { ...workers.access, ...key } };
}

/** Without `worker`, the first. */
export function chosenWorkers(workers: SshTargets, worker: AccessFlags["worker"]): SshTargets {
    if (worker === "all") return workers;
    const present = workers.targets.map(({ index }) => index);
    const wanted = worker === undefined ? present.slice(0, 1) : [worker].flat();
    const missing = wanted.find((index) => !present.includes(index));
    if (missing !== undefined) {
        throw new Error(
            `--worker: there is no worker ${missing} here. The first is ${present[0]}, and the last ${present.at(-1)}.`,
        );
    }
    return { ...workers, targets: workers.targets.filter(({ index }) => wanted.includes(index)) };
}
