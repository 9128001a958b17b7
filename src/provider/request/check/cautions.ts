/** Arguments that are sent as they are, but are likely not to do what the user wants. */
import { specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { workerCount } from "../../../client/workers";
import { DEFAULT_RUNTIMES } from "../../../schema/runtimes";
import type { Plan } from "../plan/plan";

/** On a family whose default is not generic, a generic image boots, and then shows no accelerator. */
const GENERIC_RUNTIME = /^tpu-(vm(-v4)?|ubuntu\d+)-base$/;
const GENERATIONS = ["V2", "V3", "V4", "V5LITE_POD", "V5P", "V6E"];

function nodeCautions(node: NodeFields & { schedulingConfig?: object }): (string | false | undefined)[] {
    const runtime = DEFAULT_RUNTIMES[node.acceleratorType?.split("-")[0] ?? ""];
    const writable = node.dataDisks?.some(({ mode, workerIds }) => mode !== "READ_ONLY" && workerIds?.length !== 1);
    const generation = node.acceleratorConfig?.type;
    return [
        generation &&
            !GENERATIONS.includes(generation) &&
            `node.acceleratorConfig.type: "${generation}" is none of ${GENERATIONS.join(", ")}, so Google may refuse it.`,
        Object.values(node.schedulingConfig ?? {}).some(Boolean) &&
            "node.schedulingConfig is known to break queued requests. Take it out, and set `spot` or `guaranteed` beside `node`.",
        runtime &&
            !GENERIC_RUNTIME.test(runtime) &&
            GENERIC_RUNTIME.test(node.runtimeVersion ?? "") &&
            `node.runtimeVersion: with "${node.runtimeVersion}", a ${node.acceleratorType} boots but shows no accelerator. Use "${runtime}".`,
        writable &&
            workerCount(node) > 1 &&
            'node.dataDisks: a TPU with several workers takes only disks with mode "READ_ONLY". Set that mode, or name one worker in `workerIds`.',
    ];
}

/** The warnings that say that a node cannot work as it is declared. */
export const nodeWarnings = ({ body }: Plan): string[] =>
    specsOf(body)
        .flatMap(({ node = {} }) => nodeCautions(node))
        .filter((caution) => typeof caution === "string");

export function cautions(plan: Plan): string[] {
    return [
        specsOf(plan.body).length > 1 &&
            "tpu.nodeSpec has several entries. They are sent, but Google documents only one; for equal slices use `multiNodeParams`.",
        ...nodeWarnings(plan),
    ].filter((caution) => typeof caution === "string");
}
