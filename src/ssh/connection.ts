/** One run of `ssh`, which gives a worker's bash a program and reads its replies. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { sshArguments } from "./routes";
import type { Route } from "./routes";
import { lastLines } from "./text";

/** Why a connection ended before the worker's last reply. Only `"network"` is sure to be worth another try. */
export interface Trouble {
    kind: "network" | "key" | "host-key" | "setup";
    /** What OpenSSH said. */
    detail: string;
}

export interface Exchange {
    /** Bash. It travels on standard input, so nothing in it shows in a command line. `reply WORD [TEXT]` answers. */
    program: string;
    /** A file that follows the program on standard input, once the worker replies `send`. */
    upload?: string;
    /** Gets `hello` first. Returns true for the last reply. */
    onReply: (word: string, text: string) => boolean;
    /** Gets each other line that the program prints. */
    onLine?: (line: string) => void;
}

/** What a user's own OpenSSH configuration must not change for a connection that no person attends. */
const UNATTENDED = [
    "-T",
    "-oBatchMode=yes",
    "-oLogLevel=ERROR",
    "-oRemoteCommand=none",
    "-oControlPath=none",
    "-oClearAllForwardings=yes",
];

const SIGNS: [RegExp, Trouble["kind"]][] = [
    [/Host key verification failed/, "host-key"],
    [/Load key .*: |command-line|Bad (configuration|port)|bad configuration options|Unable to negotiate/, "setup"],
    [/Permission denied \(|Too many authentication failures/, "key"],
];

/** OpenSSH ends with 255 for all of its own failures, and tells them apart only in words. */
function troubleOf(code: number | null, stderr: string): Trouble {
    const kind =
        code === 255 || code === null ? (SIGNS.find(([sign]) => sign.test(stderr))?.[1] ?? "network") : "setup";
    return { kind, detail: lastLines(stderr, 3).join(" ") || "The connection ended." };
}

export const NO_SSH = "ssh is not on PATH. Install the OpenSSH client.";

/** Gives undefined once the last reply has come. */
export function connect(route: Route, exchange: Exchange, signal: AbortSignal): Promise<Trouble | undefined> {
    const { program, upload, onReply, onLine } = exchange;
    // Sets replies apart from whatever a login script or a job prints.
    const mark = randomUUID();
    const ssh = spawn("ssh", [...sshArguments(route, UNATTENDED), "bash --norc -s"], { env: process.env });
    let stderr = "";
    let greeted = false;
    let answered = false;

    return new Promise((resolve) => {
        const hangUp = (): void => {
            ssh.kill();
            // A proxy command may outlive ssh, and hold these open.
            for (const stream of [ssh.stdin, ssh.stdout, ssh.stderr]) stream.destroy();
        };
        ssh.on("error", ({ code, message }: NodeJS.ErrnoException) =>
            resolve({ kind: "setup", detail: code === "ENOENT" ? NO_SSH : message }),
        );
        ssh.on("close", (code) => resolve(answered ? undefined : troubleOf(ssh.killed ? null : code, stderr)));
        ssh.stderr.on("data", (data) => (stderr = `${stderr}${data}`.slice(-4000)));
        ssh.stdin.on("error", () => undefined);
        signal.addEventListener("abort", hangUp);

        createInterface({ input: ssh.stdout, crlfDelay: Infinity }).on("line", (line) => {
            const [before = "", reply] = line.split(`${mark} `);
            if (greeted && (before || reply === undefined)) onLine?.(before);
            if (reply === undefined || answered) return;
            const [word = "", ...text] = reply.split(" ");
            greeted = true;
            if (word === "send" && upload) {
                const file = createReadStream(upload).on("error", () => ssh.stdin.end());
                ssh.on("close", () => file.destroy());
                file.pipe(ssh.stdin);
            }
            answered = onReply(word, text.join(" "));
            // A process that the program left behind would keep the connection open.
            if (answered) hangUp();
        });

        // Bash reads a group to its end before it runs any of it, so half a program does nothing.
        ssh.stdin.write(`{\nreply() { echo "${mark} $*"; }\nreply hello\n${program}\nexit\n}\n`);
    });
}
