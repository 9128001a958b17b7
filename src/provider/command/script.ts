/** From a Command's arguments and its TPU to the run that the workers are given. */
import { zoneOf } from "../../client/names";
import type { Run } from "../../job/runs";
import type { CommandValues } from "../../schema/command";
import { targetsOf } from "../../ssh/targets";
import type { Observation } from "../request/survey/readiness";
import { slicesOf } from "./workers";

export function runOf(
    args: Pick<CommandValues, "run" | "env" | "detach">,
    seen: Observation,
    names: Pick<Run, "command" | "id" | "archive">,
): Run {
    const addresses = targetsOf(slicesOf(seen)).map(({ internalIp }) => internalIp);
    const shared = {
        // Python would hold its output back, as that goes to a pipe.
        PYTHONUNBUFFERED: "1",
        ...args.env,
        PULUMI_TPU_WORKERS: addresses.join(","),
        PULUMI_TPU_ZONE: zoneOf(seen.name),
    };
    return {
        ...names,
        script: args.run ?? "",
        detach: args.detach,
        env: ({ index, sliceIndex }) => ({
            ...shared,
            PULUMI_TPU_WORKER: String(index),
            PULUMI_TPU_SLICE: String(sliceIndex),
        }),
    };
}
