/** A Command in Pulumi's dynamic provider protocol. */
import difference from "lodash/difference";
import { Failure } from "../../client/failure";
import type { CommandValues } from "../../schema/command";
import type { Props } from "../../schema/props";
import { maskOf } from "../../schema/masking";
import { formsOfCommand } from "../../schema/secrets";
import type { Resource } from "../../stack/graph";
import { checkCommand, toolFaults } from "../command/check";
import type { CommandContext, CommandHost, StartedJob } from "../command/context";
import { SECRETS_UNREAD } from "../command/messages";
import { editedArguments, firstRunLine, STORES_ONLY, undecidedLine } from "../command/preview";
import { openCommand, openCommandArgs, saveCommand, savePartialCommand } from "../command/state";
import { applyCommand, diffCommand, readCommand } from "../command/steps";
import { deleteCommand } from "../command/stop";
import { stamp } from "../request/state/state";
import { checkFailures, withPartialState, type Provider, type RunStep } from "./step";

/** `declared` has the URN of each TPU and Command that has been checked. */
export function commandProvider(runStep: RunStep, host: CommandHost, declared: ReadonlySet<string>): Provider {
    const takenOver = new Set<string>();
    const startedJobs: StartedJob[] = [];
    /** By URN: the arguments that the check found edited, for the diff that follows it. */
    const edits = new Map<string, string[]>();
    /** The URNs of the Commands whose new inputs have a secret that their stored inputs lack. */
    const withNewSecret = new Set<string>();
    const fetchers = new Map<string, string>();
    /** What this run has seen counts even if the stack cannot be decrypted, and before the state holds it. */
    const hiddenForms = new Set<string>();

    function step<T>(
        inputs: Props[],
        stored: Props | undefined,
        work: (context: CommandContext) => Promise<T>,
    ): Promise<T> {
        for (const form of inputs.flatMap(formsOfCommand)) hiddenForms.add(form);
        return runStep(inputs, stored, (context) =>
            work({
                ...context,
                declared,
                takenOver,
                startedJobs,
                readResources: async () => ((await host.readStack(context.program))?.resources ?? []) as Resource[],
                readOutputMask: async () =>
                    maskOf([...hiddenForms, ...((await host.readSecrets?.(context.program)) ?? [])]),
                async readWholeMask() {
                    const secrets = await host.readSecrets?.(context.program);
                    if (!secrets) throw new Error(SECRETS_UNREAD);
                    return maskOf([...hiddenForms, ...secrets]);
                },
                fetchers,
            }),
        );
    }

    async function apply(context: CommandContext, news: Props, olds?: Props): Promise<{ id: string; outs: Props }> {
        // Outside a preview, every argument is known.
        const args = openCommandArgs(news) as CommandValues;
        const { state, failure } = await applyCommand(context, args, olds && openCommand(olds));
        if (!failure) return { id: state.__command, outs: { ...saveCommand(state), ...stamp(host.config) } };
        const hasUnstoredSecret = withNewSecret.has(context.program.urn) || state.__run?.hasUnstoredSecret;
        const __run = state.__run && { ...state.__run, hasUnstoredSecret };
        const properties = savePartialCommand(
            { ...state, __run },
            { ...stamp(host.config), __provider: news.__provider },
        );
        failure.message = maskOf(hiddenForms)(failure.message);
        throw withPartialState(context, failure, state.__command, properties);
    }

    function noteEdits(urn: string, olds: Props, news: Props): void {
        edits.set(urn, editedArguments(olds, news));
        if (difference(formsOfCommand(news), formsOfCommand(olds)).length > 0) withNewSecret.add(urn);
    }

    async function check(context: CommandContext, olds: Props, news: Props): Promise<string[]> {
        const faults = await checkCommand(context, olds, news);
        if (faults.length > 0) return faults;
        if (Object.keys(olds).length === 0) context.say("info", firstRunLine(news));
        else noteEdits(context.program.urn, olds, news);
        return [];
    }

    async function diff(context: CommandContext, olds: Props, news: Props): Promise<{ changes: boolean }> {
        const args = openCommandArgs(news);
        const edited = edits.get(context.program.urn);
        const change = args ? await diffCommand(context, openCommand(olds), args, edited) : "run";
        if (edited && !args) context.say("info", undecidedLine(openCommand(olds), edited));
        if (edited && change === "store") context.say("info", STORES_ONLY);
        // A refresh diffs too, and runs nothing.
        const faults = change === "run" && declared.has(context.program.urn) ? toolFaults(context, news) : [];
        if (faults.length > 0) throw new Failure("other", faults.join("\n"));
        return { changes: change !== "same" };
    }

    return {
        check: (olds, news) =>
            step([news], undefined, async (context) => ({
                inputs: news,
                failures: checkFailures(context, await check(context, olds, news)),
            })),
        diff: (_, olds, news) => step([news], olds, (context) => diff(context, olds, news)),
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
