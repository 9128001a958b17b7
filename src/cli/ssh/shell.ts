/** `ssh`: a shell on one worker, or a command on several. */
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { execOnWorkers } from "../../job/output";
import { groupWorkers } from "../../job/words";
import { isLocal, sshArguments, withRouter, type Route } from "../../ssh/routes";
import { NO_SSH } from "../../ssh/trouble";
import { isSeveral, type SshFlags } from "./flags";
import { exitWhenOutputCloses, OutputPrinter } from "./printer";
import { readStack } from "./stack";
import { chosenWorkers, workersWith } from "./workers";

export function startShell(route: Route, command: string, forwards: string[]): ChildProcess {
    const options = { stdio: "inherit", env: route.env } as const;
    if (!isLocal(route)) {
        // Without the option, OpenSSH only warns of a port that is in use.
        const flags = forwards.flatMap((forward) => ["-oExitOnForwardFailure=yes", "-L", forward]);
        return spawn("ssh", [...sshArguments(route, flags), ...(command ? [command] : [])], options);
    }
    if (forwards.length > 0) throw new Error("-L: a local worker's ports are this machine's own. Use them directly.");
    return spawn("bash", ["--norc", ...(command ? ["-c", command] : [])], { ...options, cwd: route.home });
}

async function runAttended(route: Route, command: string, forwards: string[] = []): Promise<number> {
    const child = startShell(route, command, forwards);
    const [code] = (await once(child, "close").catch(() => Promise.reject(new Error(NO_SSH)))) as [number | null];
    return code ?? 1;
}

/** Gives the exit code. */
export async function runSsh(name: string | undefined, command: string, flags: SshFlags): Promise<number> {
    if (isSeveral(flags) && !command) throw new Error("Several workers need a command, as in `-- uptime`.");
    if (isSeveral(flags) && flags.L) throw new Error("-L forwards to one worker. Give --worker one index.");
    const tpu = (await readStack(flags.stack)).tpu(name);
    const workers = chosenWorkers(await workersWith(tpu, flags), flags.worker);
    const [first] = workers.targets;
    if (first && !isSeveral(flags))
        return withRouter(workers.access, async (router) => runAttended(await router(first), command, flags.L));

    exitWhenOutputCloses();
    const printer = new OutputPrinter(true);
    const results = await execOnWorkers(workers, command, printer.print);
    await printer.end();
    const failures = results
        .map((result) =>
            result.state === "exited"
                ? { ...result, text: `exited with ${result.exitCode}` }
                : { ...result, exitCode: 255, text: `could not be reached\n    ${result.reason}` },
        )
        .filter(({ exitCode }) => exitCode !== 0);
    for (const paragraph of groupWorkers(failures)) console.error(paragraph);
    return failures[0]?.exitCode ?? 0;
}
