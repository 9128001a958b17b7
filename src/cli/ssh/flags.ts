/** The flags that all commands which reach workers share. */
import { Command, InvalidArgumentError, Option } from "commander";
import range from "lodash/range";

export interface AccessFlags {
    stack?: string;
    worker?: number | number[] | "all";
    user?: string;
    identity?: string;
    internalIp?: boolean;
    iap?: boolean;
}

export interface SshFlags extends AccessFlags {
    L?: string[];
}

/** A port alone stands for the same port on the worker. OpenSSH judges the other forms. */
export function addForward(typed: string, earlier: string[] = []): string[] {
    const text = typed.trim();
    if (/^\d+$/.test(text)) return [...earlier, `${text}:localhost:${text}`];
    if (/^\S+:\S+:\d+$/.test(text)) return [...earlier, text];
    throw new InvalidArgumentError("Write PORT:HOST:PORT, such as 6006:localhost:6006.");
}

function parseWorkers(typed: string): AccessFlags["worker"] {
    const text = typed.replaceAll(" ", "").toLowerCase();
    if (text === "all") return text;
    if (/^\d{1,5}$/.test(text)) return Number(text);
    return text.split(",").flatMap((part) => {
        const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(part) ?? [];
        if (Number(first) <= Number(last)) return range(Number(first), Number(last) + 1);
        throw new InvalidArgumentError("Write an index such as 0, a list such as 1,3 or 0-3, or all.");
    });
}

export const isSeveral = ({ worker }: AccessFlags): boolean => worker === "all" || Array.isArray(worker);

export const workerOption = (meaning: string): Option =>
    new Option("--worker <indexes>", `An index, a list such as 1,3 or 0-3, or all. Default: ${meaning}.`).argParser(
        parseWorkers,
    );

export const withAccessFlags = (name: string): Command =>
    new Command(name)
        .option("-s, --stack <name>", "The stack, if not the selected one.")
        .option("--user <name>", "The user to log in as.")
        .option("--identity <file>", "A private key. Default: the key of a Command on the TPU, or else gcloud logs in.")
        .option("--internal-ip", "Use a worker's internal address, even if it has an external address.")
        .option("--iap", "Connect through Identity-Aware Proxy.");
