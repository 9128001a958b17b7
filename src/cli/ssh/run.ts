/** `ssh`, `ssh-config` and `logs`. Each gives its exit code. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import pickBy from "lodash/pickBy";
import { userName } from "../../schema/command";
import { NO_SSH } from "../../ssh/connection";
import type { Reach } from "../../ssh/fanOut";
import { describe, isFailure, summarize } from "../../job/report";
import { sshArguments, withRouter } from "../../ssh/routes";
import type { Route } from "../../ssh/routes";
import { execOnWorkers, logsOfWorkers } from "../../job/runs";
import type { OnLine } from "../../job/runs";
import type { Flags } from "./command";
import { readStack } from "./stack";
import type { StackItem } from "./stack";

/** The flags outrank the `ssh` argument of a Command. */
async function reachWith(item: StackItem, { user, identity, internalIp, iap }: Flags): Promise<Reach> {
    const fault = userName.optional().safeParse(user).error?.issues[0]?.message;
    if (fault) throw new Error(`--user ${fault}`);
    if (identity !== undefined && !existsSync(identity))
        throw new Error(`--identity: there is no ${resolve(identity)}. Give the path of a private key.`);
    const reach = await item.reach(pickBy({ user: user?.trim(), internalIp, iap }));
    if (reach.targets.length === 0)
        throw new Error(`"${item.name}" has no workers now. Run \`pulumi-tpu status\` to see the TPU's state.`);
    return { ...reach, access: { ...reach.access, keyFile: identity && resolve(identity) } };
}

function narrowed(reach: Reach, worker: Flags["worker"]): Reach {
    if (worker === "all") return reach;
    const present = reach.targets.map(({ index }) => index);
    const wanted = worker === undefined ? present.slice(0, 1) : [worker].flat();
    const missing = wanted.find((index) => !present.includes(index));
    if (missing !== undefined) {
        throw new Error(
            `--worker: there is no worker ${missing} here. The first is ${present[0]}, and the last ${present.at(-1)}.`,
        );
    }
    return { ...reach, targets: reach.targets.filter(({ index }) => wanted.includes(index)) };
}

const isSeveral = ({ worker }: Flags): boolean => worker === "all" || Array.isArray(worker);

function printer(flags: Flags, mask: (text: string) => string = String): OnLine {
    // As under `| head`.
    process.stdout.on("error", () => process.exit(0));
    return ({ index }, line) => void process.stdout.write(`${isSeveral(flags) ? `[${index}] ` : ""}${mask(line)}\n`);
}

async function runAttended(route: Route, command: string): Promise<number> {
    const child = spawn("ssh", [...sshArguments(route), ...(command ? [command] : [])], { stdio: "inherit" });
    const [code] = (await once(child, "close").catch(() => Promise.reject(new Error(NO_SSH)))) as [number | null];
    return code ?? 1;
}

export async function ssh(name: string | undefined, command: string, flags: Flags): Promise<number> {
    if (isSeveral(flags) && !command) throw new Error("Several workers need a command, as in `-- uptime`.");
    const tpu = (await readStack(flags.stack)).tpu(name);
    const reach = narrowed(await reachWith(tpu, flags), flags.worker);
    const [first] = reach.targets;
    if (first && !isSeveral(flags)) {
        return withRouter(reach.access, async (router) => runAttended(await router(first), command));
    }
    const failed = (await execOnWorkers(reach, command, printer(flags))).filter(isFailure);
    for (const paragraph of describe(failed)) console.error(paragraph);
    return failed.map((result) => (result.state === "exited" ? result.code : 255))[0] ?? 0;
}

/** A key in the stack's state is never written to a file that stays, so OpenSSH is left to find one. */
async function hostEntries(name: string, { targets, access }: Reach): Promise<string[]> {
    const isKeyless = !access.keyFile && access.privateKey !== undefined;
    if (isKeyless)
        console.error(`"${name}" is reached with a key from the stack. Name that key's file with --identity.`);
    const shown = ([option]: [string, string]): boolean => !isKeyless || !/^Identit(yFile|iesOnly)$/.test(option);
    const entryOf = (index: number, { address, options }: Route): string =>
        [
            `Host ${name.replace(/[^\w.-]/g, "_")}-${index}`,
            ...[...options.filter(shown), ["HostName", address]].map(([option, value]) => `    ${option} ${value}`),
        ].join("\n");
    return withRouter(isKeyless ? { ...access, keyFile: "none" } : access, (router) =>
        Promise.all(targets.map(async (target) => entryOf(target.index, await router(target)))),
    );
}

/** A TPU that cannot be reached keeps no other out of the file. */
export async function sshConfig(flags: Flags): Promise<number> {
    const tpus = (await readStack(flags.stack)).allTpus();
    const entries = await Promise.allSettled(
        tpus.map(async (tpu) => hostEntries(tpu.name, await reachWith(tpu, flags))),
    );
    for (const entry of entries) {
        if (entry.status === "fulfilled") console.log(`${entry.value.join("\n\n")}\n`);
        else console.error((entry.reason as Error).message);
    }
    return entries.some(({ status }) => status === "fulfilled") ? 0 : 1;
}

export async function logs(name: string | undefined, flags: Flags): Promise<number> {
    const command = (await readStack(flags.stack)).command(name);
    if (!command.run) throw new Error(`"${command.name}" has not run yet. Run \`pulumi up\` once its TPU has workers.`);
    const reach = narrowed(await reachWith(command, flags), flags.worker);
    const results = await logsOfWorkers(reach, command.run, flags.follow ?? false, printer(flags, command.mask));
    const unread = results.filter(({ state }) => !["running", "exited", "lost"].includes(state));
    const read = results.filter((result) => !unread.includes(result));
    for (const line of [...summarize(read), ...describe(unread)]) console.error(line);
    return unread.length > 0 ? 1 : 0;
}
