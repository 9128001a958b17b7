/** Arguments that are sent as they are, but are likely not to do what the user wants. */
import { specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { workerCount } from "../../../client/workers";
import type { Plan } from "../plan/plan";

/** On these families a generic image boots, and then shows no accelerator. */
const RUNTIMES = new Map([
    ["v5litepod", "v2-alpha-tpuv5-lite"],
    ["v5p", "v2-alpha-tpuv5"],
    ["v6e", "v2-alpha-tpuv6e"],
]);
const GENERIC_RUNTIME = /^tpu-(vm(-v4)?|ubuntu\d+)-base$/;

function nodeCautions(node: NodeFields & { schedulingConfig?: object }): (string | false | undefined)[] {
    const runtime = RUNTIMES.get(node.acceleratorType?.split("-")[0] ?? "");
    const writable = node.dataDisks?.some(({ mode, workerIds }) => mode !== "READ_ONLY" && workerIds?.length !== 1);
    return [
        node.schedulingConfig &&
            "node.schedulingConfig is known to break queued requests. Take it out, and set `spot` or `guaranteed` beside `node`.",
        runtime &&
            GENERIC_RUNTIME.test(node.runtimeVersion ?? "") &&
            `node.runtimeVersion: with "${node.runtimeVersion}", a ${node.acceleratorType} boots but shows no accelerator. Use "${runtime}".`,
        node.metadata?.["startup-script"]?.includes("\r\n") &&
            'node.metadata["startup-script"] has CRLF line ends, which break the script on the TPU. The script is sent unchanged, so save it with LF line ends.',
        writable &&
            workerCount(node) > 1 &&
            'node.dataDisks: a TPU with several workers takes only disks with mode "READ_ONLY". Set that mode, or name one worker in `workerIds`.',
    ];
}

export function cautions({ body }: Plan): string[] {
    const specs = specsOf(body);
    return [
        specs.length > 1 &&
            "tpu.nodeSpec has several entries. They are sent, but Google documents only one; for equal slices use `multiNodeParams`.",
        ...specs.flatMap(({ node = {} }) => nodeCautions(node)),
    ].filter((caution) => typeof caution === "string");
}
