/** One run of `ssh`, or of a local worker's bash, which gives the worker a program and reads its replies. */
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import type { Readable } from "node:stream";
import { splitReplies } from "./replies";
import { isLocal, sshArguments, type Route } from "./routes";
import { shellWord } from "./text";
import { NO_SSH, troubleOf, type Trouble } from "./trouble";

export interface Exchange {
    /** Bash. It travels on standard input, so nothing in it shows in a command line. `reply WORD [TEXT]` answers. */
    program: string;
    /** What follows the program on standard input, once the worker replies `send`. */
    upload?: () => Readable;
    /** Gets `hello` first. Gives true for the last reply. */
    onReply: (word: string, text: string) => boolean | Promise<boolean>;
    /** Gets all else that the program prints. The worker is held back until the promise settles. */
    onData?: (data: Buffer) => void | Promise<void>;
}

/** What a user's own OpenSSH configuration must not change for a connection that no person attends. */
const UNATTENDED = [
    "-T",
    "-oBatchMode=yes",
    // At a quieter level, OpenSSH does not say that it shares no algorithm with the worker.
    "-oLogLevel=INFO",
    "-oRemoteCommand=none",
    "-oControlPath=none",
    "-oClearAllForwardings=yes",
];

function startBash(route: Route): ChildProcessWithoutNullStreams {
    const { env } = route;
    // As over SSH, bash has a session of its own, and a hang-up only closes its input and output.
    if (isLocal(route)) return spawn("setsid", ["--fork", "--wait", "bash", "--norc", "-s"], { env, cwd: route.home });
    const sudo = route.runAs ? `sudo -n -H -u ${shellWord(route.runAs)} ` : "";
    return spawn("ssh", [...sshArguments(route, UNATTENDED), `${sudo}bash --norc -s`], { env });
}

/** Bash reads a script from a pipe a byte at a time, and `read -N` takes it in blocks. Half a program does nothing. */
const readAtOnce = (program: string): string =>
    `LC_ALL=C IFS= read -rN ${Buffer.byteLength(program)} program && eval "$program"; exit\n${program}`;

/** Gives undefined once the last reply has come. It rejects only if a function of `exchange` does. */
export async function exchangeWith(
    route: Route,
    exchange: Exchange,
    signal: AbortSignal,
): Promise<Trouble | undefined> {
    // Sets replies apart from whatever a login script or a job prints. Text seldom holds its first byte.
    const mark = `\x1e${randomUUID()} `;
    const ssh = startBash(route);
    let stderr = "";
    let upload: Readable | undefined;
    const ended = new Promise<Trouble>((resolve) => {
        ssh.on("error", ({ code, message }: NodeJS.ErrnoException) =>
            resolve({ kind: "setup", detail: code === "ENOENT" && !isLocal(route) ? NO_SSH : message }),
        );
        ssh.on("close", (code) => resolve(troubleOf(ssh.killed || isLocal(route) ? null : code, stderr)));
    });
    function hangUp(): void {
        ssh.kill();
        // A proxy command may outlive ssh, and hold these open.
        for (const stream of [ssh.stdin, ssh.stdout, ssh.stderr, upload]) stream?.destroy();
    }
    const listener = addAbortListener(signal, hangUp);
    ssh.stderr.on("data", (data) => (stderr = `${stderr}${data}`.slice(-4000)));
    ssh.stdin.on("error", () => undefined);
    ssh.stdin.write(readAtOnce(`reply() { printf '%s\\n' "${mark}$*"; }\nreply hello\n${exchange.program}\n`));

    try {
        let isGreeted = false;
        for await (const piece of splitReplies(ssh.stdout, Buffer.from(mark))) {
            if ("data" in piece) {
                if (isGreeted) await exchange.onData?.(piece.data);
                continue;
            }
            isGreeted = true;
            const [word = "", ...text] = piece.reply.split(" ");
            if (word === "send") {
                upload = exchange.upload?.().on("error", () => ssh.stdin.end());
                upload?.pipe(ssh.stdin);
            }
            if (await exchange.onReply(word, text.join(" "))) return undefined;
        }
        return await ended;
    } catch (error) {
        if (signal.aborted) return await ended;
        throw error;
    } finally {
        // A process that the program left behind would keep the connection open.
        hangUp();
        listener[Symbol.dispose]();
        await ended;
    }
}
