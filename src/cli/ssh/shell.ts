/** `ssh`: a shell on one worker, or a command on several. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { execOnWorkers } from "../../job/output";
import { groupWorkers } from "../../job/words";
import { sshArguments, withRouter, type Route } from "../../ssh/routes";
import { NO_SSH } from "../../ssh/trouble";
import { isSeveral, type AccessFlags } from "./flags";
import { OutputPrinter } from "./printer";
import { readStack } from "./stack";
import { chosenWorkers, workersWith } from "./workers";

async function runAttended(route: Route, command: string): Promise<number> {
    const args = [...sshArguments(route), ...(command ? [command] : [])];
    const child = spawn("ssh", args, { stdio: "inherit", env: route.env });
    const [code] = (await once(child, "close").catch(() => Promise.reject(new Error(NO_SSH)))) as [number | null];
    return code ?? 1;
}

/** Gives the exit code. */
export async function runSsh(name: string | undefined, command: string, flags: AccessFlags): Promise<number> {
    if (isSeveral(flags) && !command) throw new Error("Several workers need a command, as in `-- uptime`.");
    const tpu = (await readStack(flags.stack)).tpu(name);
    const workers = chosenWorkers(await workersWith(tpu, flags), flags.worker);
    const [first] = workers.targets;
    if (first && !isSeveral(flags))
        return withRouter(workers.access, async (router) => runAttended(await router(first), command));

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
