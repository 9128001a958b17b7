/** The only file that knows the shapes of Pulumi's dynamic provider protocol. */
import type { dynamic } from "@pulumi/pulumi";
import { Failure } from "../../client/failure";
import { check } from "../operations/check";
import * as claims from "../operations/claim";
import { contextsFor } from "../actions/context";
import type { Context, Host } from "../actions/context";
import type { Props } from "../../schema/contract";
import { diff } from "../operations/diff";
import { plain } from "../../schema/json";
import { create } from "../operations/create";
import { deleteRequests } from "../operations/delete";
import { read } from "../operations/read";
import { update } from "../operations/update";
import { explain } from "../rules/messages";
import { checkStamp, Unfinished } from "../rules/state";

export type Provider = Required<Omit<dynamic.ResourceProvider<Props, Props>, "configure">>;

/** With a property named, the engine would print that input's whole value, metadata included. */
const failures = (context: Context, faults: string[]): dynamic.CheckFailure[] =>
    faults.map((fault) => ({ property: "", reason: context.mask(fault) }));

/** An error with `id`, `properties` and `reasons` is recorded in the state. */
function toEngineError(context: Context, error: unknown): Error {
    const message =
        error instanceof Failure
            ? `A call to the TPU API failed with ${explain(context, error)}`
            : context.describe(error);
    const recorded = error instanceof Unfinished && { id: error.id, properties: error.state, reasons: [message] };
    // Beside handing the message to the engine, the SDK may print `${error}: ${error.stack}`.
    return Object.assign(new Error(message), { toString: () => "pulumi-tpu", stack: "a step failed" }, recorded);
}

export function createProviders(host: Host): { queuedResource: Provider; claim: Provider } {
    const contextFor = contextsFor(host);

    async function step<T>(sources: Props[], work: (context: Context) => T | Promise<T>): Promise<T> {
        const context = contextFor(...sources);
        try {
            return plain((await work(context)) ?? null) as T;
        } catch (error) {
            throw toEngineError(context, error);
        } finally {
            await host.flush();
        }
    }

    const queuedResource: Provider = {
        check: (olds, news) =>
            step([news, olds], async (context) => ({
                inputs: news,
                failures: failures(context, await check(context, olds, news)),
            })),
        diff: (_, olds, news) =>
            step([news, olds], async (context) => {
                const { action, fields } = await diff(context, olds, news);
                // Left undefined, `changes` makes the engine compare the inputs, which `replaceOnChanges` needs.
                const changes = { same: false, update: undefined, resume: true, replace: true }[action];
                return { changes, replaces: fields, deleteBeforeReplace: true };
            }),
        create: (inputs) =>
            step([inputs], async (context) => {
                const outs = await create(context, inputs);
                return { id: outs.queuedResourceId as string, outs };
            }),
        update: (_, olds, news) => step([news, olds], async (context) => ({ outs: await update(context, olds, news) })),
        read: (id, outputs = {}) =>
            step([outputs], async (context) => {
                const found = await read(context, outputs);
                return found ? { id, props: found.state, inputs: found.inputs } : {};
            }),
        delete: (_, outputs) => step([outputs], (context) => deleteRequests(context, outputs)),
    };

    const claim: Provider = {
        check: (olds, news) =>
            step([news], (context) => {
                const { inputs, faults } = claims.check(context, olds, news);
                return { inputs, failures: failures(context, faults) };
            }),
        diff: (_, olds, news) =>
            step([news, olds], async (context) => ({ changes: await claims.hasChanged(context, olds, news) })),
        create: (inputs) =>
            step([inputs], async (context) => ({
                id: claims.newClaimId(inputs.name as string),
                outs: await claims.record(context, inputs),
            })),
        update: (_, olds, news) =>
            step([news], async (context) => ({ outs: await claims.record(context, news, olds) })),
        read: (id, props = {}) =>
            step([props], () => {
                checkStamp(props);
                return { id, props };
            }),
        delete: (id, outputs) => step([outputs], (context) => claims.sweep(context, id, outputs)),
    };

    return { queuedResource, claim };
}
