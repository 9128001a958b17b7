import { Command, InvalidArgumentError, Option } from "commander";
import range from "lodash/range";

export interface Flags {
    stack?: string;
    worker?: number | number[] | "all";
    user?: string;
    identity?: string;
    internalIp?: boolean;
    iap?: boolean;
    follow?: boolean;
}

function parseWorkers(typed: string): Flags["worker"] {
    const text = typed.replaceAll(" ", "").toLowerCase();
    if (text === "all") return text;
    if (/^\d{1,5}$/.test(text)) return Number(text);
    return text.split(",").flatMap((part) => {
        const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(part) ?? [];
        if (Number(first) <= Number(last)) return range(Number(first), Number(last) + 1);
        throw new InvalidArgumentError("Write an index such as 0, a list such as 1,3 or 0-3, or all.");
    });
}

const workerOption = (meaning: string): Option =>
    new Option("--worker <indexes>", `An index, a list such as 1,3 or 0-3, or all. Default: ${meaning}.`).argParser(
        parseWorkers,
    );

const withAccessFlags = (name: string): Command =>
    new Command(name)
        .option("-s, --stack <name>", "The stack, if not the selected one.")
        .option("--user <name>", "The user to log in as.")
        .option("--identity <file>", "A private key. Default: the key of a Command on the TPU, or else gcloud logs in.")
        .option("--internal-ip", "Use a worker's internal address, even if it has an external address.")
        .option("--iap", "Connect through Identity-Aware Proxy.");

/** The help must not wait for Google's client to load. */
const load = (): Promise<typeof import("./run.js")> => import("./run.js");

export const sshCommand = withAccessFlags("ssh")
    .description("Open a shell on one worker, or run a command on several.")
    .usage("[NAME] [options] [-- COMMAND]")
    .argument("[words...]", "The TPU's name, if the stack has several. After --, the command.")
    .addOption(workerOption("worker 0"))
    .action(async (words: string[], flags: Flags, self: Command) => {
        // The parser does not say which words came after `--`.
        const command = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
        const [name, ...stray] = words.slice(0, words.length - command.length);
        if (stray.length > 0) self.error("error: Put -- before the command, as in `pulumi-tpu ssh train -- uptime`.");
        process.exitCode = await (await load()).ssh(name, command.join(" "), flags);
    });

export const sshConfigCommand = withAccessFlags("ssh-config")
    .description("Print `Host NAME-0` entries, so that scp, rsync and editors reach the workers.")
    .action(async (flags: Flags) => void (process.exitCode = await (await load()).sshConfig(flags)));

export const logsCommand = withAccessFlags("logs")
    .description("Print the output of a command's last run.")
    .argument("[name]", "The Command's name, if the stack has several detached Commands.")
    .addOption(workerOption("the Command's first worker"))
    .option("-f, --follow", "Keep printing until the run ends.")
    .action(
        async (name: string | undefined, flags: Flags) =>
            void (process.exitCode = await (await load()).logs(name, flags)),
    );
