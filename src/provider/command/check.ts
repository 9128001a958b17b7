/** Refuses a Command's bad arguments at preview. It calls neither Google nor a worker. */
import { existsSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import get from "lodash/get";
import sumBy from "lodash/sumBy";
import { ownerOf, takenBy } from "../../job/results/destination";
import { isTrial } from "../../job/results/trial";
import { syntaxFault } from "../../job/script";
import { commandSchema } from "../../schema/command";
import type { Props } from "../../schema/props";
import { isKnown, isObject } from "../../schema/json";
import { argumentsOf, faultsOf, formatFault, tryParse } from "../../schema/schema";
import { isEmpty } from "../../schema/shapes";
import { cacheFault } from "../../ssh/copy/archiveCache";
import { CopyError } from "../../ssh/copy/fault";
import { listFiles, localPath } from "../../ssh/copy/list";
import { keyFault } from "../../ssh/keyFile";
import { missingTools } from "../../ssh/tools";
import { printableLine } from "../../system/printable";
import type { Context } from "../context";
import type { CommandContext } from "./context";
import { programFolder } from "./files";
import { listSome } from "./messages";
import { mostWorkers, workerIndexFault } from "./tpu";

type Fault = string | false | undefined;

/** Where a file goes may not be known yet, but whether it exists is. */
async function copyFault(context: Context, copy: Props, isChanged: boolean): Promise<Fault> {
    const places = Object.entries(copy).map(([source, to]) => [source, isKnown(to) ? String(to) : source] as const);
    try {
        const entries = await listFiles(Object.fromEntries(places), programFolder(context));
        const links = entries.filter(({ leadsOut }) => leadsOut).map(({ local }) => local);
        if (links.length > 0)
            context.say(
                "warning",
                `copy: these links lead out of their folder, and their targets are not sent: ${listSome(links)}. ` +
                    "To send a target, name it in `copy`.",
            );
        return isChanged && cacheFault(sumBy(entries, "size"));
    } catch (error) {
        if (error instanceof CopyError) return printableLine(error.message);
        throw error;
    }
}

/** A folder that a renamed Command has marked stays its own, so only a new `fetch` is held against a marker. */
function fetchFaults(context: CommandContext, fetch: Props, olds: Props): Fault[] {
    const { urn } = context.program;
    const ownUrns = [urn, get(olds, "__program.urn")];
    return Object.entries(fetch).map(([source, local]) => {
        if (!isKnown(local)) return undefined;
        const folder = localPath(String(local), programFolder(context));
        const path = `fetch[${JSON.stringify(source)}]`;
        if (existsSync(folder) && !statSync(folder).isDirectory())
            return printableLine(
                `${path}: ${folder} is a file. Name a folder, which gets a subfolder for each worker.`,
            );
        const marked = isObject(olds.fetch) && olds.fetch[source] === local ? undefined : ownerOf(folder)?.urn;
        // A trial's results make way for others, and go to the data folder where others are.
        const holder = marked && !isTrial(marked) && !isTrial(urn) ? marked : undefined;
        const other = [context.fetchers.get(folder), holder].find((owner) => owner && !ownUrns.includes(owner));
        if (!other) context.fetchers.set(folder, urn);
        return other && printableLine(`${path}: ${takenBy(folder, { urn: other })}`);
    });
}

async function privateKeyFault(privateKey: unknown): Promise<Fault> {
    if (typeof privateKey !== "string" || !isKnown(privateKey)) return undefined;
    return keyFault(privateKey).then(
        (fault) => fault && `ssh.privateKey: ${fault}`,
        (error: Error) => error.message,
    );
}

/** What this machine lacks to run a Command with these arguments, which may be partly unknown. */
export function toolFaults({ config }: Context, { ssh }: Props): string[] {
    // Local workers need neither program, and no emulated TPU is billed while its Command fails.
    if (config.emulatorHost) return [];
    const needsGcloud = isObject(ssh) ? !ssh.privateKey || ssh.iap === true : isKnown(ssh);
    return missingTools(needsGcloud);
}

/** `olds` are the inputs in the state, and are empty for a new Command. */
export async function checkCommand(context: CommandContext, olds: Props, news: Props): Promise<string[]> {
    const [args, before] = [argumentsOf(news), argumentsOf(olds)];
    // With `--continue-on-error`, the program goes on with a TPU that has no outputs.
    if (isObject(args.tpu) && args.tpu.name === undefined)
        return ["tpu: its own step has failed, so the command is not run."];
    const shapeFaults = faultsOf(commandSchema, args);
    const isWellFormed = (key: string): boolean => !shapeFaults.some(({ path }) => path[0] === key);
    const isChanged = (key: string): boolean => !isDeepStrictEqual(args[key], before[key]);
    const { run, copy, fetch, ssh, maxRestarts, detach } = args;
    const isPinned = context.config.keepRun && !isEmpty(olds.copy);
    const badSyntax = typeof run === "string" && isWellFormed("run") && syntaxFault(run);

    const faults: Fault[] = [
        ...shapeFaults.map(formatFault),
        isEmpty(run) && isEmpty(copy) && "run: is missing. Give a script, or files in `copy`.",
        badSyntax && `run: cannot be parsed by bash: ${printableLine(badSyntax)}. Mend its quotes and brackets.`,
        isObject(ssh) &&
            !!ssh.privateKey &&
            !ssh.user &&
            "ssh.user: is missing. Name the user whose key `privateKey` is.",
        isObject(ssh) &&
            isWellFormed("ssh") &&
            isChanged("ssh") &&
            !!ssh.privateKey &&
            (await privateKeyFault(ssh.privateKey)),
        workerIndexFault(tryParse(commandSchema.shape.workers, args.workers) ?? [], mostWorkers(args.tpu)),
        !!maxRestarts &&
            !detach &&
            "maxRestarts: only a detached job is restarted. Add `detach: true`, or take it out.",
        isObject(copy) && isWellFormed("copy") && !isPinned && (await copyFault(context, copy, isChanged("copy"))),
        ...(isObject(fetch) && isWellFormed("fetch") ? fetchFaults(context, fetch, olds) : []),
        ...(isEmpty(before) ? toolFaults(context, args) : []),
    ];
    return faults.filter((fault): fault is string => !!fault);
}
