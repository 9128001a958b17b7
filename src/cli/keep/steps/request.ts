/** The steps that change a TPU's request. Each takes the provider's own step, under the lock. */
import { Failure } from "../../../client/failure";
import { pause } from "../../../client/limits";
import type { Context } from "../../../provider/context";
import { release, step, type Step } from "../../../provider/request/step/step";
import { isIn } from "../../../provider/request/survey/readiness";
import type { Props } from "../../../schema/props";
import type { Group } from "../state/group";
import { stateVersion } from "../state/notes";
import { assignments, tpuWrite, type Writes } from "../state/writes";
import type { Tools } from "./tools";

/** The lock is kept for this long after a submission, so that an instant grant needs no second refresh. */
const LINGER_MS = 2500;
/** A call that hangs must not hold the lock, and the writes of other TPUs with it. */
const CALLS_LIMIT_MS = 60_000;
/** In a race, each zone that fails at once takes a step or two. */
const MOST_STEPS = 200;

export const PROTECTED =
    "The TPU has the option `protect`, so `keep` does not delete it. Take the option out, and run `pulumi up`.";
export const RETAINED =
    "The TPU has the option `retainOnDelete`, so `keep` does not delete it. Take the option out, and run `pulumi up`.";

function lockedContext({ world }: Tools, outputs: Props, lockLost: AbortSignal): Context {
    const context = world.contextFor(outputs);
    const api = context.api.limited({ signal: lockLost, deadlineMs: Date.now() + CALLS_LIMIT_MS });
    return { ...context, api, stop: lockLost };
}

/** A step that has ended drops its progress. The watch keeps it, to tell a request that dies later from one that was dead before. */
function writesAfter({ requestWatch }: Tools, group: Group, { state, situation }: Step, context: Context): Writes {
    const write = tpuWrite(group, state, context.config);
    requestWatch.remember(stateVersion(write.outputs), {
        ...state,
        progress: state.progress ?? situation.state.progress,
    });
    return new Map([[group.urn, write]]);
}

/**
 * Sends the delete, and stores that the TPU has not run. Only from such a state is anything submitted, so a kill leaves
 * something to search by. `isWanted` is asked under the lock.
 */
export function releaseTpu(tools: Tools, isWanted: (group: Group) => Promise<boolean>): Promise<void> {
    return tools.stack.withLock(tools.urn, async (group, lockLost) => {
        const { tpu } = group;
        if (!tpu || !(await isWanted(group))) return undefined;
        if (tpu.protect) throw new Failure("invalid", PROTECTED);
        const context = lockedContext(tools, tpu.outputs, lockLost);
        const state = tools.requestWatch.learntState(tpu);
        return writesAfter(tools, group, await release(context, { ...state, progress: undefined }), context);
    });
}

/** Takes steps until the next would only wait, and stores the result. A grant gives the Commands their coming runs. */
export function advanceTpu(tools: Tools, mayGoOn: (group: Group) => boolean): Promise<void> {
    return tools.stack.withLock(tools.urn, async (group, lockLost) => {
        const { tpu } = group;
        if (!tpu || !mayGoOn(group)) return undefined;
        const context = lockedContext(tools, tpu.outputs, lockLost);
        const state = tools.requestWatch.learntState(tpu);
        const endMs = Date.now() + LINGER_MS * context.config.pollScale;
        // A request that was refused for quota is tried afresh.
        let last = await step(context, state.history.quota ? { ...state, progress: undefined } : state);
        for (let count = 1; count < MOST_STEPS && last.state.progress && !lockLost.aborted; count++) {
            if (last.lookAgainMs > Math.max(endMs, Date.now())) break;
            await pause(Math.max(last.lookAgainMs - Date.now(), 0), lockLost).catch(() => undefined);
            last = await step(context, last.state, last);
        }

        const { history, status } = last.state;
        const isReady = history.ran && last.next.action === "done" && isIn(last.leader, "ready", "incomplete");
        const commands = isReady ? assignments(group, last.leader, status.createTime) : [];
        return new Map([...writesAfter(tools, group, last, context), ...commands]);
    });
}

/** It fails for good, unless somebody's `up` turns out to be at work. */
export function askForUp({ stack, urn }: Tools): Promise<void> {
    return stack.withLock(urn, ({ tpu }) => {
        if (tpu) return undefined;
        throw new Failure(
            "invalid",
            "The last `pulumi up` left the TPU's create or replace unfinished, and a request may be queued or billed. " +
                "Run `pulumi up` to finish it.",
        );
    });
}
