/** Runs `pulumi up` in the user's sight. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { projectFolder } from "../../stack/project";

export type UpResult = "succeeded" | "failed" | "declined";

export interface UpOptions {
    stack: string;
    yes?: boolean;
    emulator?: boolean;
    /** The standard output is for events alone. */
    json?: boolean;
}

export class Up {
    private pid?: number;
    private readonly stopped = new AbortController();

    constructor(private readonly options: UpOptions) {}

    /** The question is ours, as Pulumi's exit code does not tell a refusal from a failure. */
    async run(): Promise<UpResult> {
        const { yes, emulator } = this.options;
        if (!yes && !(await this.pulumi("preview"))) return "failed";
        if (!yes && !(await this.isConfirmed())) return "declined";
        // A preview refuses a bad argument before anything is bought.
        const needsPreview = yes && !emulator;
        return (await this.pulumi("up", "--yes", ...(needsPreview ? [] : ["--skip-preview"]))) ? "succeeded" : "failed";
    }

    /** As Ctrl-C at a terminal: Pulumi ends its steps in order the first time, and at once the second time. */
    interrupt(): void {
        this.stopped.abort();
        if (this.pid) process.kill(-this.pid, "SIGINT");
    }

    private async isConfirmed(): Promise<boolean> {
        const terminal = createInterface({ input: process.stdin, output: process.stderr });
        terminal.on("close", () => this.stopped.abort());
        const question = "Apply this, and give each TPU back when its job ends? [y/N] ";
        const answer = await terminal.question(question, { signal: this.stopped.signal }).catch(() => "");
        terminal.removeAllListeners("close").close();
        return /^y(es)?$/i.test(answer.trim());
    }

    /** Pulumi has a process group of its own, so that it gets each signal once, and from us. */
    private async pulumi(...args: string[]): Promise<boolean> {
        if (this.stopped.signal.aborted) return false;
        const { stack, json } = this.options;
        const child = spawn("pulumi", [...args, `--stack=${stack}`, "--non-interactive", "--suppress-progress"], {
            cwd: projectFolder(),
            detached: true,
            stdio: ["ignore", json ? process.stderr : "inherit", "inherit"],
        });
        this.pid = child.pid;
        const [code] = (await once(child, "exit").finally(() => (this.pid = undefined))) as [number | null];
        return code === 0;
    }
}
