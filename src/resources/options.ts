/** Pulumi's resource options: which are refused, and which the claim follows. */
import * as pulumi from "@pulumi/pulumi";
import memoize from "lodash/memoize";
import { isForPlugin, typeOf } from "./base";
import { whenKnown } from "./inputs";
import { packageOf } from "./sdk";

type Alias = pulumi.URN | pulumi.Alias;

const ADOPT = "Set `queuedResourceId` and `adopt: true` in its place; `npx pulumi-tpu import ID` prints the code.";

function isOfOtherType(alias: pulumi.Input<Alias>): boolean {
    const own = typeOf("queuedResource");
    if (typeof alias === "string") return !alias.includes(`${own}::`);
    if (alias instanceof Promise || pulumi.Output.isInstance(alias)) return false;
    const { type } = alias;
    return typeof type === "string" && type !== own;
}

export function optionFaults(opts: pulumi.CustomResourceOptions): string[] {
    return [
        opts.import !== undefined && `The option \`import\` does not work for this resource. ${ADOPT}`,
        opts.id !== undefined &&
            "The option `id` does not work for this resource. Look a request up with `getQueuedResource`.",
        opts.provider !== undefined &&
            packageOf(opts.provider) !== typeOf("queuedResource").split(":")[0] &&
            "The option `provider` takes only a `tpu.Provider`, which has no settings. Set `project`, `zone` and `impersonateServiceAccount` as arguments.",
        opts.deleteBeforeReplace === false &&
            "`deleteBeforeReplace: false` cannot work, as the old request holds the name, the quota and the disks. " +
                "To overlap two TPUs, declare a second TPU, then remove the first.",
        opts.hooks?.onError?.length &&
            isForPlugin() &&
            "An `onError` hook cannot be used here: at its hundredth retry Pulumi damages the stack's state. Take the hook out, and run `pulumi-tpu keep`, which retries without limit.",
        opts.aliases?.some(isOfOtherType) && `An alias of another type would make Pulumi delete the TPU. ${ADOPT}`,
    ].filter((fault) => typeof fault === "string");
}

/** When its own limit of 100 retries is reached, the engine saves the resource with no id and no outputs. */
const MOST_TRIES = 99;

/** The resource's hooks, with those that retry made to give up in time. */
export function boundedHooks({ hooks }: pulumi.CustomResourceOptions): pulumi.ResourceHookBinding | undefined {
    return hooks && { ...hooks, onError: hooks.onError?.map(bounded) };
}

const bounded = memoize(
    (hook: pulumi.ErrorHook): pulumi.ErrorHook =>
        new pulumi.ErrorHook(
            `${hook.name}-pulumi-tpu`,
            async (args) => (await hook.callback(args)) && args.errors.length < MOST_TRIES,
        ),
);

function retyped(alias: Alias): Alias {
    if (typeof alias === "string") return alias.replace(`${typeOf("queuedResource")}::`, `${typeOf("claim")}::`);
    return { ...alias, type: typeOf("claim") };
}

export function claimOptions({
    parent,
    provider,
    aliases,
    retainOnDelete,
    dependsOn,
}: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions {
    return {
        parent,
        provider,
        // It does not follow `deletedWith`: it would be replaced with that resource, and forget a request that lives on.
        retainOnDelete,
        // The claim calls the API too, which a dependency may enable or grant access to.
        dependsOn,
        aliases: aliases?.map((alias) => whenKnown(alias, (known) => retyped(known as Alias)) as pulumi.Input<Alias>),
        // A parent would pass `protect` on, and the claim of a killed create could then never clean up.
        protect: false,
    };
}
