/** What one step of one resource works with. */
import memoize from "lodash/memoize";
import { TpuApi } from "../../client/api";
import type { Transport } from "../../client/calls";
import type { Config } from "../../client/config";
import type { Identity } from "../../client/credentials";
import { Failure } from "../../client/failure";
import type { ProgramFacts, Props } from "../../schema/contract";
import { isKnown, isObject } from "../../schema/json";
import { scrubber, secretScrubber } from "../rules/secrets";
import { Tracker } from "./tracker";

/** `"status"` shows on the resource's row, until the next one. */
export type Level = "status" | "info" | "warning";

/** The world outside the provider. */
export interface Host {
    config: Config;
    connect(identity: Identity): Transport;
    log(urn: string, level: Level, text: string): void;
    /** Ends when all that was logged has been delivered. */
    flush(): Promise<void>;
    /** Ends early once a stop is asked for. */
    sleep(ms: number): Promise<void>;
    stopRequested(): boolean;
}

export interface Context {
    api: TpuApi;
    host: Host;
    program: ProgramFacts;
    tracker: Tracker;
    /** Loads a value once in a run of Pulumi, for all resources. A failure is forgotten. */
    remember<T>(key: string, load: () => Promise<T>): Promise<T>;
    status(text: string): void;
    /** Says a thing once, though the engine may check and diff a resource several times. */
    say(level: "info" | "warning", text: string): void;
    /** Makes a text of Google's safe to show and to store. */
    scrub: (text: string) => string;
    /** Makes a text of our own safe to show. */
    mask(text: string): string;
    /** An error as text that is safe to show. */
    describe(error: unknown): string;
}

/** Gives the contexts of one run of Pulumi. Each is made from a step's inputs, then its earlier state, if any. */
export function contextsFor(host: Host): (...sources: Props[]) => Context {
    const tracker = new Tracker();
    const remembered = new Map<string, Promise<unknown>>();
    const said = new Set<string>();
    const apiFor = memoize(
        (identity: string) => new TpuApi(host.connect(JSON.parse(identity) as Identity), host.config),
    );

    return (...sources) => {
        const programs = sources.map((props) => props.__program).filter(isObject) as unknown as ProgramFacts[];
        const program = programs[0] ?? { urn: "" };
        // Until a new identity is known, the live request is read as before.
        const identity = JSON.stringify(programs.map((facts) => facts.identity ?? {}).find(isKnown) ?? {});
        const scrub = (text: string): string => scrubber(...sources)(text);
        const mask = (text: string): string => secretScrubber(...sources)(text);
        return {
            api: apiFor(identity),
            host,
            program,
            tracker,
            scrub,
            mask,
            describe: (error) => (error instanceof Failure ? scrub(error.message) : (error as Error).message),
            status: (text) => host.log(program.urn, "status", text),
            say(level, text) {
                if (!said.has(program.urn + text)) host.log(program.urn, level, mask(text));
                said.add(program.urn + text);
            },
            remember<T>(key: string, load: () => Promise<T>): Promise<T> {
                const id = `${identity} ${key}`;
                if (!remembered.has(id)) {
                    const loading = load();
                    loading.catch(() => remembered.delete(id));
                    remembered.set(id, loading);
                }
                return remembered.get(id) as Promise<T>;
            },
        };
    };
}
