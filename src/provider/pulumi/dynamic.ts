/** Pulumi's dynamic provider protocol. The engine's untyped JSON is opened here, and goes no further. */
import type { dynamic } from "@pulumi/pulumi";
import { Failure } from "../../client/failure";
import type { Props } from "../../schema/contract";
import { plain } from "../../schema/json";
import { contextsFor, type Context, type Host } from "../context";
import type { Outcome } from "../request/step/acquire";
import { check } from "../request/check/check";
import { deleteClaim, diffClaim, recordClaim } from "../request/claim/steps";
import { create } from "../request/create";
import { deleteRequests } from "../request/delete";
import { diff } from "../request/diff";
import { read } from "../request/read";
import { update } from "../request/update";
import { saveAbridged } from "../request/state/abridged";
import { newClaimId, secretNameFaults, withDefaultsKept } from "../request/claim/names";
import { explained } from "../request/messages";
import { withSecretsWrapped } from "../../schema/secrets";
import { checkStamp, claimOf, openInputs, openState, saveState, stamp } from "../request/state/state";
import { commandProvider } from "./dynamicCommand";

export type Provider = Required<Omit<dynamic.ResourceProvider<Props, Props>, "configure">>;

/** With a property named, the engine would print that input's whole value, metadata included. */
const failures = (context: Context, faults: string[]): dynamic.CheckFailure[] =>
    faults.map((fault) => ({ property: "", reason: context.mask(fault) }));

/** An error travels in a gRPC trailer, which may hold only 8 KB. */
const TRAILER_BYTES = 7500;

/** The trailer has the state and two copies of the message in base 64, and a third copy beside them. */
function shortened(context: Context, message: string, state: Props = {}): string {
    const most = Math.max((3 * TRAILER_BYTES - 4 * JSON.stringify(state).length) / 11, 400);
    if (message.length <= most) return message;
    context.say("warning", message);
    return `${message.slice(0, most / 2 - 30)}\n[The warning above has the whole text.]\n${message.slice(30 - most / 2)}`;
}

export function createProviders(host: Host): Record<"queuedResource" | "claim" | "command", Provider> {
    const { config } = host;
    const contextFor = contextsFor(host);

    /** `stored` are the outputs in the stack's state, for a step that has some. */
    async function step<T>(
        inputs: Props[],
        stored: Props | undefined,
        work: (context: Context) => T | Promise<T>,
    ): Promise<T> {
        const context = contextFor(...inputs, stored ?? {});
        try {
            if (stored) checkStamp(stored, config);
            return plain((await work(context)) ?? null) as T;
        } catch (error) {
            if (error instanceof Failure) host.report?.(context.program.urn, error.kind);
            const shown =
                error instanceof Failure
                    ? explained(error, "A call to the TPU API failed with", context.scrub)
                    : (error as Error);
            // Beside handing the message to the engine, the SDK may print `${error}: ${error.stack}`.
            throw Object.assign(shown, {
                message: shortened(context, shown.message),
                toString: () => "pulumi-tpu",
                stack: "a step failed",
            });
        } finally {
            await host.flush();
        }
    }

    /** An error with `id`, `properties` and `reasons` is recorded in the state. */
    function result(context: Context, { state, failure }: Outcome): { id: string; outs: Props } {
        if (!failure) return { id: state.status.queuedResourceId, outs: saveState(state, config) };
        if (!state) throw failure;
        const recorded = { id: state.status.queuedResourceId, properties: saveAbridged(state, config) };
        const message = shortened(context, failure.message, recorded.properties);
        throw Object.assign(failure, { ...recorded, message, reasons: [message] });
    }

    const queuedResource: Provider = {
        check: (olds, news) =>
            step([news, olds], undefined, async (context) => ({
                inputs: news,
                failures: failures(context, await check(context, olds, news)),
            })),
        diff: (_, olds, news) =>
            step([news], olds, async (context) => {
                const { action, fields = [] } = await diff(context, openState(olds), openInputs(news));
                // Left undefined, `changes` makes the engine compare the inputs, which `replaceOnChanges` needs.
                const changes = { same: false, update: undefined, resume: true, replace: true }[action];
                return { changes, replaces: fields, deleteBeforeReplace: true };
            }),
        create: (news) =>
            step([news], undefined, (context) =>
                create(context, openInputs(news)).then((outcome) => result(context, outcome)),
            ),
        update: (_, olds, news) =>
            step([news], olds, (context) =>
                update(context, openState(olds), openInputs(news)).then((outcome) => result(context, outcome)),
            ),
        read: (id, olds = {}) =>
            step([], olds, async (context) => {
                const found = await read(context, openState(olds));
                if (!found) return {};
                const inputs = found.drifted ? withSecretsWrapped(found.state.inputs.props) : undefined;
                return { id, props: saveState(found.state, config), inputs };
            }),
        delete: (_, olds) => step([], olds, (context) => deleteRequests(context, openState(olds))),
    };

    const record = async (
        context: Context,
        id: string,
        news: Props,
        olds?: Props,
    ): Promise<{ id: string; outs: Props }> => ({
        id,
        outs: { ...news, ...(await recordClaim(context, claimOf({ ...olds, id }), news)), ...stamp(config) },
    });

    const claim: Provider = {
        check: (olds, news) =>
            step([news], undefined, (context) => {
                const { inputs, notes } = withDefaultsKept(olds, news);
                for (const note of notes) context.say("info", note);
                return { inputs, failures: failures(context, secretNameFaults(context.program)) };
            }),
        diff: (id, olds, news) =>
            step([news], olds, async (context) => ({ changes: await diffClaim(context, id, olds, news) })),
        create: (news) => step([news], undefined, (context) => record(context, newClaimId(news.name as string), news)),
        update: (id, olds, news) => step([news], olds, (context) => record(context, id, news, olds)),
        read: (id, props = {}) => step([], props, () => ({ id, props })),
        delete: (id, olds) => step([], olds, (context) => deleteClaim(context, claimOf({ ...olds, id }))),
    };

    return { queuedResource, claim, command: commandProvider(step, config) };
}
