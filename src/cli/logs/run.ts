import { outputOfWorkers } from "../../job/output";
import { judge } from "../../job/verdict";
import { describe, summarize } from "../../job/words";
import { storedEvidence } from "../../provider/command/status";
import { isSeveral, type AccessFlags } from "../ssh/flags";
import { OutputPrinter } from "../ssh/printer";
import { readStack } from "../ssh/stack";
import { chosenWorkers, workersWith } from "../ssh/workers";

export interface LogsFlags extends AccessFlags {
    follow?: boolean;
}

/** Gives the exit code. */
export async function printLogs(name: string | undefined, flags: LogsFlags): Promise<number> {
    const stack = await readStack(flags.stack);
    const command = stack.command(name);
    const { __run: run, __command: key } = command.state;
    if (!run) throw new Error(`"${command.name}" has not run yet. Run \`pulumi up\` once its TPU has workers.`);
    const workers = chosenWorkers(await workersWith(command, flags), flags.worker);
    const printer = new OutputPrinter(isSeveral(flags), stack.mask);
    const answers = await outputOfWorkers({ ...workers, retryMs: 0 }, key, {
        runId: run.id,
        follow: flags.follow,
        onData: printer.print,
    });
    await printer.end();

    const standings = judge({ ...storedEvidence(command.state, workers.pollScale ?? 1), answers }).workers;
    const unread = standings.filter(({ state }) => ["unknown", "not-started", "replaced"].includes(state));
    const read = standings.filter((worker) => !unread.includes(worker));
    for (const line of [...summarize(read), ...describe(unread, stack.mask)]) console.error(line);
    return unread.length > 0 ? 1 : 0;
}
