/** What all steps of the dynamic provider protocol share: a context, and results and errors that the engine can take. */
import type { dynamic } from "@pulumi/pulumi";
import { Failure } from "../../client/failure";
import type { Props } from "../../schema/props";
import { plain } from "../../schema/json";
import { contextsFor, type Context, type Host } from "../context";
import { explained } from "../request/messages";
import { checkStamp, programOf } from "../request/state/state";
import { roomForMessage } from "../trailer";

export type Provider = Required<Omit<dynamic.ResourceProvider<Props, Props>, "configure">>;

/** `stored` are the outputs in the stack's state, for a step that has some. */
export type RunStep = <T>(
    inputs: Props[],
    stored: Props | undefined,
    work: (context: Context) => T | Promise<T>,
) => Promise<T>;

/** With a property named, the engine would print that input's whole value, metadata included. */
export const checkFailures = (context: Context, faults: string[]): dynamic.CheckFailure[] =>
    faults.map((fault) => ({ property: "", reason: context.mask(fault) }));

function shortened(context: Context, message: string, state: Props = {}): string {
    const most = roomForMessage(state);
    if (message.length <= most) return message;
    context.say("warning", message);
    return `${message.slice(0, most / 2 - 30)}\n[The warning above has the whole text.]\n${message.slice(30 - most / 2)}`;
}

/** The engine records an error with `id`, `properties` and `reasons` in the state. */
export function withPartialState(context: Context, failure: Failure, id: string, properties: Props): Failure {
    const message = shortened(context, failure.message, properties);
    return Object.assign(failure, { id, properties, message, reasons: [message] });
}

/** An error that is no `Failure` may be a fault of ours, and a report of that needs the trace. */
function withMaskedTrace(context: Context, error: Error): Error {
    const message = shortened(context, context.mask(error.message));
    return Object.assign(error, { message, stack: context.mask(error.stack ?? "") });
}

/** The engine checks just the resources that the program declares, and tells a provider of them in no other way. */
export const notingChecks = (provider: Provider, declared: Set<string>): Provider => ({
    ...provider,
    check(olds, news) {
        declared.add(programOf(news).urn);
        return provider.check(olds, news);
    },
});

export function stepRunner(host: Host): RunStep {
    const contextFor = contextsFor(host);
    return async <T>(inputs: Props[], stored: Props | undefined, work: (context: Context) => T | Promise<T>) => {
        const context = contextFor(...inputs, stored ?? {});
        try {
            if (stored) checkStamp(stored, host.config);
            return plain((await work(context)) ?? null) as T;
        } catch (error) {
            if (!(error instanceof Failure)) throw withMaskedTrace(context, error as Error);
            const shown = explained(error, "A call to the TPU API failed with", context.scrub);
            // Beside handing the message to the engine, the SDK may print `${error}: ${error.stack}`.
            throw Object.assign(shown, {
                message: shortened(context, shown.message),
                toString: () => "pulumi-tpu",
                stack: "a step failed",
            });
        } finally {
            await host.flush();
        }
    };
}
