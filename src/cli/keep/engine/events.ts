/** What a run of Pulumi prints with `--json`. */
import { stripVTControlCharacters } from "node:util";
import attempt from "lodash/attempt";
import { LockedError, type EngineStep } from "../world";

/** The messages by which Pulumi's own Automation API knows a lock, in Pulumi Cloud and in other backends. */
const LOCKED = /\[409\] Conflict: Another update is currently in progress|the stack is currently locked by/;

interface EngineEvent {
    preludeEvent?: object;
    summaryEvent?: object;
    diagnosticEvent?: { severity: string; message: string };
    resourcePreEvent?: { metadata: EngineStep };
    resOutputsEvent?: { metadata: EngineStep };
}

const tidy = (text: string): string =>
    stripVTControlCharacters(text)
        .replace(/^error: |\d+ errors? occurred:\s*(\* )?/g, "")
        .trim();

export class EngineEvents {
    readonly steps = new Map<string, EngineStep>();
    hasStarted = false;
    hasSummary = false;
    private readonly errors = new Set<string>();
    private readonly printed: string[] = [];

    readonly onLine = (line: string): void => {
        if (!line.startsWith('{"')) return void this.printed.push(line);
        const event = attempt(() => JSON.parse(line) as EngineEvent);
        if (event instanceof Error) return;
        this.hasStarted ||= event.preludeEvent !== undefined;
        this.hasSummary ||= event.summaryEvent !== undefined;
        const step = (event.resourcePreEvent ?? event.resOutputsEvent)?.metadata;
        // A replace ends with the delete of the old resource, which has no new inputs.
        if (step && (step.new || !this.steps.has(step.urn))) this.steps.set(step.urn, step);
        const { severity, message = "" } = event.diagnosticEvent ?? {};
        if (severity === "error" && !/^\w+ failed$/.test(tidy(message))) this.errors.add(tidy(message));
    };

    /** Why the run failed. Without an event that says so, it is what Pulumi printed beside its events. */
    error(command: string): Error {
        const printed = /^error: [^]*/m.exec(this.printed.join("\n"))?.[0] ?? "";
        const message =
            [...this.errors].join("\n") || tidy(printed) || `\`pulumi ${command}\` failed, and gave no reason.`;
        return LOCKED.test(message) ? new LockedError(message) : new Error(message);
    }
}
