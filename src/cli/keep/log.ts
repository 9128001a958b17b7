/** Writes events to the log, and hands them to `--on-event`. */
import { setTimeout as sleep } from "node:timers/promises";
import { printableLine } from "../../system/printable";
import { runShell } from "./shell";
import type { EventName } from "./world";

const HOOK_LIMIT_MS = 30_000;
/** A hook waits this long for the one before it. So events arrive in order, and a hook that hangs holds up no other. */
const HOOK_TURN_MS = 2000;

export class Log {
    mask = (text: string): string => text;
    private turn: Promise<unknown> = Promise.resolve();
    private readonly hooks = new Set<Promise<unknown>>();

    constructor(private readonly options: { json?: boolean; onEvent?: string }) {
        // A closed terminal or pipe must not end the process before its work is done.
        for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
    }

    private clean(text: string): string {
        return printableLine(
            this.mask(text)
                .trim()
                .replace(/\s*[\r\n]\s*/g, " "),
        );
    }

    emit(event: EventName, text: string, tpu?: string): void {
        const [time, message] = [new Date().toISOString(), this.clean(text)];
        const json = JSON.stringify({ time, event, tpu, message });
        console.log(this.options.json ? json : `${time} [${event}] ${tpu === undefined ? "" : `${tpu}: `}${message}`);
        const { onEvent } = this.options;
        if (onEvent === undefined) return;
        const before = this.turn;
        const hook = before.then(async () => {
            const code = await runShell(onEvent, { deadlineMs: Date.now() + HOOK_LIMIT_MS }, `${json}\n`).catch(String);
            if (code !== 0) this.note(`The --on-event command ended with ${code} for the event "${event}".`);
            this.hooks.delete(hook);
        });
        this.hooks.add(hook);
        this.turn = before.then(() => Promise.race([hook, sleep(HOOK_TURN_MS)]));
    }

    /** With `--json`, the standard output holds events alone. */
    note(text: string): void {
        (this.options.json ? console.error : console.log)(`${new Date().toISOString()} ${this.clean(text)}`);
    }

    /** Waits until the hook has had every event. */
    async flush(): Promise<void> {
        await Promise.all(this.hooks);
    }
}
