/** What one step of one resource works with. */
import memoize from "lodash/memoize";
import { TpuApi } from "../client/api";
import type { Transport } from "../client/calls";
import type { Config } from "../client/config";
import type { Identity } from "../client/credentials";
import type { ProgramFacts } from "../schema/contract";
import type { Props } from "../schema/props";
import { isKnown } from "../schema/json";
import { scrubber, secretScrubber } from "../schema/secrets";
import { queueLimitMs } from "./request/plan/settings";
import type { GivingUp } from "./request/preview/request";
import { openStack, type StackFacts, type StackExport } from "./request/state/stack";
import { programOf, type State } from "./request/state/state";

/** A very short limit is meant for the queue, and must leave a step the time for its first calls. */
const LEAST_STEP_MS = 10_000;

/** The world outside the provider. */
export interface Host {
    config: Config;
    /** Ends waits and calls. A request keeps its place. */
    stop: AbortSignal;
    connect(identity: Identity): Transport;
    /** `"status"` shows on the resource's row, until the next one. */
    log(urn: string, level: "status" | "info" | "warning", text: string): void;
    /** Ends when all that was logged has been delivered. */
    flush(): Promise<void>;
    /** The stack's state as it is now, or undefined if it cannot be read. */
    readStack(program: ProgramFacts): Promise<StackExport | undefined>;
}

export interface Context extends Pick<Host, "config" | "stop"> {
    api: TpuApi;
    program: ProgramFacts;
    /** The states that this run of Pulumi has shown or been given, by the id of the claim that each has now. */
    states: Map<string, State>;
    /** Those of them that this run has deleted. No killed replacement can have come after such a state. */
    deleted: Set<State>;
    /** What each replace gives up, by claim. The diff notes it, and the check that follows says the whole line. */
    givingUp: Map<string, GivingUp>;
    readStack(): Promise<StackFacts | undefined>;
    /** What a zone offers, looked up once in a run. Undefined if the look-up fails. */
    offered(...list: Parameters<TpuApi["listOffered"]>): Promise<string[] | undefined>;
    status(text: string): void;
    /** Says a thing once, though the engine may check and diff a resource several times. */
    say(level: "info" | "warning", text: string): void;
    /** Makes a text of Google's safe to show and to store. */
    scrub: (text: string) => string;
    /** Makes a text of our own safe to show. */
    mask: (text: string) => string;
}

/** Gives the contexts of one run of Pulumi. Each is made from a step's inputs, then its earlier state, if any. */
export function contextsFor(host: Host): (...sources: Props[]) => Context {
    const { config, stop } = host;
    const states = new Map<string, State>();
    const deleted = new Set<State>();
    const givingUp = new Map<string, GivingUp>();
    const said = new Set<string>();
    const clientFor = memoize((identity: string) => {
        const api = new TpuApi(host.connect(JSON.parse(identity) as Identity), config).limited({ signal: stop });
        const offered: Context["offered"] = (...list) =>
            api
                .limited({ deadlineMs: Date.now() + LEAST_STEP_MS / 2 })
                .listOffered(...list)
                .catch(() => undefined);
        return { api, offered: memoize(offered, (...list) => list.join()) };
    });

    return (...sources) => {
        const programs = sources.filter(({ __program }) => __program).map(programOf);
        const program = programs[0] ?? programOf({});
        // Until a new identity is known, the live request is read as before.
        const { api, offered } = clientFor(JSON.stringify(programs.map((it) => it.identity ?? {}).find(isKnown) ?? {}));
        const limitMs = queueLimitMs(program);
        const mask = (text: string): string => secretScrubber(...sources)(text);
        return {
            ...{ config, stop, program, states, deleted, givingUp, offered, mask },
            api: limitMs ? api.limited({ deadlineMs: Date.now() + Math.max(limitMs, LEAST_STEP_MS) }) : api,
            scrub: (text) => scrubber(...sources)(text),
            readStack: () => host.readStack(program).then((exported) => exported && openStack(exported)),
            status: (text) => host.log(program.urn, "status", text),
            say(level, text) {
                if (!said.has(program.urn + text)) host.log(program.urn, level, mask(text));
                said.add(program.urn + text);
            },
        };
    };
}
