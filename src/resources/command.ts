import * as pulumi from "@pulumi/pulumi";
import attempt from "lodash/attempt";
import isString from "lodash/isString";
import type { Props } from "../schema/props";
import { isObject } from "../schema/json";
import { urnOf } from "./base";
import { declarations, pruned } from "./declared";
import type { CommandArgs } from "./generated/commandArgs";
import { CommandProperties } from "./generated/commandProperties";
import { secretPathsIn, whenKnown } from "./inputs";
import type { QueuedResource } from "./queuedResource";
import { sendable } from "./sendable";

/** Anything but a TPU becomes `false`, which the provider's check refuses. */
function tpuInput(given: unknown): unknown {
    const tpu = given as QueuedResource;
    const declaration = declarations.get(tpu);
    if (!declaration) return false;
    return {
        name: tpu.name,
        createTime: tpu.createTime,
        nodes: tpu.nodes.apply((nodes) => nodes?.map(({ id }) => ({ id }))),
        declared: pruned(declaration.inputs),
    };
}

const secret = (value: unknown): unknown => (value === undefined ? undefined : pulumi.secret(value));

/**
 * Copies files to the workers of a TPU, and runs a script on them. It does so again on each TPU that replaces the first.
 *
 * @example
 * new tpu.Command("train", {
 *     tpu: train,
 *     copy: { "./src": "src" },
 *     run: "python src/train.py --resume",
 *     detach: true,
 * });
 */
export class Command extends CommandProperties {
    constructor(name: string, args: CommandArgs, opts: pulumi.CustomResourceOptions = {}) {
        const { tpu, ...others } = args ?? {};
        const given: Props = Object.fromEntries(Object.entries(others).map(([key, value]) => [key, sendable(value)]));
        const props = {
            state: undefined,
            runId: undefined,
            ...given,
            tpu: whenKnown(tpu, tpuInput),
            env: secret(given.env),
            ssh: whenKnown(given.ssh, (ssh) => (isObject(ssh) ? { ...ssh, privateKey: secret(ssh.privateKey) } : ssh)),
            __program: {
                urn: urnOf("command", name, opts.parent),
                // Under mocks there may be none.
                organization: [attempt(pulumi.getOrganization)].find(isString),
                identity: whenKnown(tpu, (known) => declarations.get(known as object)?.identity),
                secretPaths: secretPathsIn(given),
                customTimeouts: { create: opts.customTimeouts?.create },
                folder: process.cwd(),
            },
        };
        // Both would have the same folder on a worker, so deleting the old one last would end the new one's run.
        super("command", name, props, { ...opts, deleteBeforeReplace: true });
    }
}
