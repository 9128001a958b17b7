/** A Command in Pulumi's dynamic provider protocol. */
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/contract";
import type { Context, Host } from "../context";
import { applyCommand, deleteCommand, diffCommand, readCommand } from "../command/steps";
import { checkCommand } from "../command/check";
import { openCommand, openCommandArgs, saveCommand, savePartialCommand } from "../command/state";
import { stamp } from "../request/state/state";
import type { Provider, RunStep } from "./step";

export function commandProvider(step: RunStep, { config }: Host): Provider {
    /** An error with `id`, `properties` and `reasons` is recorded in the state. */
    async function apply(context: Context, news: Props, olds?: Props): Promise<{ id: string; outs: Props }> {
        // Outside a preview, every argument is known.
        const args = openCommandArgs(news) as CommandValues;
        const { state, failure } = await applyCommand(context, args, olds && openCommand(olds));
        if (!failure) return { id: state.__command, outs: { ...saveCommand(state), ...stamp(config) } };
        const properties = savePartialCommand(state, { ...stamp(config), __provider: news.__provider });
        throw Object.assign(failure, { id: state.__command, properties, reasons: [failure.message] });
    }

    return {
        check: (olds, news) =>
            step([news], undefined, (context) => ({
                inputs: news,
                failures: checkCommand(context, olds, news).map((fault) => ({
                    property: "",
                    reason: context.mask(fault),
                })),
            })),
        diff: (_, olds, news) =>
            step([news], olds, async (context) => ({
                changes: await diffCommand(context, openCommand(olds), openCommandArgs(news)),
            })),
        create: (news) => step([news], undefined, (context) => apply(context, news)),
        update: (_, olds, news) => step([news], olds, (context) => apply(context, news, olds)),
        read: (id, olds = {}) =>
            step([], olds, async (context) => ({
                id,
                props: { ...olds, state: await readCommand(context, openCommand(olds)) },
            })),
        delete: (_, olds) => step([], olds, (context) => deleteCommand(context, openCommand(olds))),
    };
}
