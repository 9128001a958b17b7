/** Refuses a Command's bad arguments at preview. It calls neither Google nor a worker. */
import { commandSchema } from "../../schema/command";
import type { Props } from "../../schema/contract";
import { isKnown, isObject } from "../../schema/json";
import { argumentsOf, faultsOf, formatFault, tryParse } from "../../schema/schema";
import { isEmpty } from "../../schema/shapes";
import { CopyError, listFiles } from "../../ssh/copy/files";
import type { Context } from "../context";
import { mostWorkers, workerIndexFault } from "./tpu";
import { programFolder } from "./files";

/** Where a file goes may not be known yet, but whether it exists is. */
function copyFault(context: Context, copy: Props): string | undefined {
    const places = Object.entries(copy).map(([source, to]) => [source, isKnown(to) ? String(to) : source] as const);
    try {
        listFiles(Object.fromEntries(places), programFolder(context));
        return undefined;
    } catch (error) {
        if (error instanceof CopyError) return error.message;
        throw error;
    }
}

/** `olds` are the inputs in the state, and are empty for a new Command. */
export function checkCommand(context: Context, olds: Props, news: Props): string[] {
    const args = argumentsOf(news);
    const faults = faultsOf(commandSchema, args);
    const { run, copy, ssh } = args;
    const isPinned = context.config.underKeep && !isEmpty(olds.copy);
    const isCopyWellFormed = isObject(copy) && !faults.some(({ path }) => path[0] === "copy");
    return [
        ...faults.map(formatFault),
        isEmpty(run) && isEmpty(copy) && "run: is missing. Give a script, or files in `copy`.",
        isObject(ssh) &&
            ssh.privateKey &&
            !ssh.user &&
            "ssh.user: is missing. Name the user whose key `privateKey` is.",
        workerIndexFault(tryParse(commandSchema.shape.workers, args.workers) ?? [], mostWorkers(args.tpu)),
        isCopyWellFormed && !isPinned && copyFault(context, copy),
    ].filter((fault): fault is string => typeof fault === "string" && fault !== "");
}
