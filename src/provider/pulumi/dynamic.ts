/** Pulumi's dynamic provider protocol. The engine's untyped JSON is opened here, and goes no further. */
import get from "lodash/get";
import set from "lodash/set";
import type { Props } from "../../schema/props";
import type { CommandHost } from "../command/context";
import type { Context } from "../context";
import type { Outcome } from "../request/step/loop";
import { check } from "../request/check/check";
import { deleteClaim, diffClaim, recordClaim } from "../request/claim/steps";
import { create } from "../request/create";
import { deleteRequests } from "../request/delete";
import { diff } from "../request/diff";
import { read } from "../request/read";
import { update } from "../request/update";
import { saveAbridged } from "../request/state/abridged";
import { newClaimId, secretNameFaults, withDefaultsKept } from "../request/claim/names";
import { parentProviderFaults } from "../../schema/parentProvider";
import { asSecret, withSecretsWrapped } from "../../schema/secrets";
import { openClaim, openInputs, openState, saveState, stamp } from "../request/state/state";
import { commandProvider } from "./dynamicCommand";
import { checkFailures, notingChecks, stepRunner, withPartialState, type Provider } from "./step";
import { underKeep } from "./underKeep";

export function createProviders(host: CommandHost): Record<"queuedResource" | "claim" | "command", Provider> {
    const { config } = host;
    const step = stepRunner(host);
    const declared = new Set<string>();

    function result(context: Context, { state, failure }: Outcome): { id: string; outs: Props } {
        if (!failure) return { id: state.status.queuedResourceId, outs: saveState(state, config) };
        if (!state) throw failure;
        throw withPartialState(context, failure, state.status.queuedResourceId, saveAbridged(state, config));
    }

    const queuedResource: Provider = {
        check: (olds, news) =>
            step([news, olds], undefined, async (context) => ({
                inputs: news,
                failures: checkFailures(context, await check(context, olds, news)),
            })),
        diff: (_, olds, news) =>
            step([news], olds, async (context) => {
                const isDeclared = declared.has(context.program.urn);
                const { action, fields = [] } = await diff(context, openState(olds), openInputs(news), isDeclared);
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
                const props = saveState(found.state, config);
                // The engine keeps only those outputs secret that were secret before.
                for (const path of found.newSecrets) set(props, path, asSecret(get(props, path)));
                return { id, props, inputs };
            }),
        delete: (_, olds) =>
            step([], olds, (context) => deleteRequests(context, openState(olds), declared.has(context.program.urn))),
    };

    const record = async (
        context: Context,
        id: string,
        news: Props,
        olds?: Props,
    ): Promise<{ id: string; outs: Props }> => ({
        id,
        outs: { ...news, ...(await recordClaim(context, openClaim({ ...olds, id }), news)), ...stamp(config) },
    });

    const claim: Provider = {
        check: (olds, news) =>
            step([news], undefined, (context) => {
                const { inputs, notes } = withDefaultsKept(olds, news);
                for (const note of notes) context.say("info", note);
                const unplaced = parentProviderFaults(olds, news, (text) => context.say("warning", text));
                return {
                    inputs,
                    failures: checkFailures(context, [...secretNameFaults(context.program), ...unplaced]),
                };
            }),
        diff: (id, olds, news) =>
            step([news], olds, async (context) => ({ changes: await diffClaim(context, id, olds, news) })),
        create: (news) => step([news], undefined, (context) => record(context, newClaimId(news.name as string), news)),
        update: (id, olds, news) => step([news], olds, (context) => record(context, id, news, olds)),
        read: (id, props = {}) => step([], props, () => ({ id, props })),
        delete: (id, olds) => step([], olds, (context) => deleteClaim(context, openClaim({ ...olds, id }))),
    };

    const command = commandProvider(step, host, declared);
    const providers = {
        queuedResource: notingChecks(queuedResource, declared),
        claim,
        command: notingChecks(command, declared),
    };
    return underKeep(providers, config);
}
