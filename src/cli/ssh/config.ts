/** `ssh-config`: entries for OpenSSH's configuration file. */
import { isLocal, withRouter, type Route } from "../../ssh/routes";
import type { SshTargets } from "../../ssh/session";
import type { AccessFlags } from "./flags";
import { readStack } from "./stack";
import { workersWith } from "./workers";

/** A key's text is never written to a file that stays, so OpenSSH is left to find one. */
async function hostEntries(name: string, { targets, access }: SshTargets): Promise<string[]> {
    const isKeyless = !access.keyFile && access.privateKey !== undefined;
    if (isKeyless)
        console.error(`"${name}" is reached with a key. Name its file, saved with LF line ends, with --identity.`);
    const shown = ([option]: [string, string]): boolean => !isKeyless || !/^Identit(yFile|iesOnly)$/.test(option);
    function entryOf(index: number, route: Route): string {
        if (isLocal(route)) throw new Error(`"${name}" has local workers, which are folders, such as ${route.home}.`);
        const { address, options } = route;
        return [
            `Host ${name.replace(/[^\w.-]/g, "_")}-${index}`,
            ...[...options.filter(shown), ["HostName", address]].map(([option, value]) => `    ${option} ${value}`),
        ].join("\n");
    }
    return withRouter(isKeyless ? { ...access, keyFile: "none" } : access, (router) =>
        Promise.all(targets.map(async (target) => entryOf(target.index, await router(target)))),
    );
}

/** Gives the exit code. A TPU that cannot be reached keeps no other out of the file. */
export async function printSshConfig(flags: AccessFlags): Promise<number> {
    const tpus = (await readStack(flags.stack)).allTpus();
    const entries = await Promise.allSettled(
        tpus.map(async (tpu) => hostEntries(tpu.name, await workersWith(tpu, flags))),
    );
    for (const entry of entries) {
        if (entry.status === "fulfilled") console.log(`${entry.value.join("\n\n")}\n`);
        else console.error((entry.reason as Error).message);
    }
    return entries.some(({ status }) => status === "fulfilled") ? 0 : 1;
}
