/** Which of a TPU's dependents have had their turn with the program, for the TPU as it is now. A restart gives them another. */
import type { Resource } from "../../stack/graph";
import type { CommandStanding } from "./observe/needs";
import { pendingDependents } from "./observe/order";
import { stackResource, type Group } from "./state/group";
import { notesIn } from "./state/notes";
import { notesWrite } from "./state/writes";
import { renewDependents } from "./steps/dependents";
import type { Tools } from "./steps/tools";
import { LockedError } from "./world";

const STALE = "The stack's outputs are stale until the next `pulumi up`.";

export class ProgramTurns {
    private readonly handled = new Set<string>();
    private readonly leftOut = new Set<string>();

    /** `failedUp` names the user's last `up` if it failed, and so may have left dependents out of the state. */
    constructor(
        private readonly tools: Tools,
        private failedUp: string | undefined,
    ) {}

    mayLack(group: Group): boolean {
        return this.failedUp !== undefined && notesIn(group.tpu?.outputs).completedUp !== this.failedUp;
    }

    /** Whether a Command has been left out, so that nothing which depends on it can start. */
    hasLeftOut(commands: CommandStanding[]): boolean {
        return commands.some(({ urn, need }) => need === "program" && this.leftOut.has(urn));
    }

    pending(group: Group, commands: CommandStanding[]): Resource[] {
        return pendingDependents(group, commands, this.handled);
    }

    /** For a new TPU, or after somebody's `up`, which has created what was missing. */
    reset(hasOthersUp: boolean): void {
        this.handled.clear();
        this.leftOut.clear();
        if (hasOthersUp) this.failedUp = undefined;
    }

    /** `dependents` are those of `pending` that can be renewed now. */
    async take(group: Group, dependents: Resource[], pending: Resource[], cancel: AbortSignal): Promise<void> {
        const { tools } = this;
        const stack = stackResource(group.snapshot)?.urn;
        const mayLack = this.mayLack(group);
        const renewing = renewDependents(tools, group, dependents, mayLack, cancel);
        const isOnlyOutputs = !mayLack && dependents.every(({ urn }) => urn === stack);
        // Nothing runs on the stack's outputs, so a program that fails is not tried again for them alone.
        const { leftOut, isDone } = await renewing.catch((error: Error) => {
            if (!isOnlyOutputs || cancel.aborted || !stack || error instanceof LockedError) throw error;
            return { leftOut: new Map([[stack, error.message]]), isDone: true };
        });
        if (!isDone) return;

        for (const { urn } of dependents) this.handled.add(urn);
        for (const [urn, reason] of leftOut) {
            this.leftOut.add(urn);
            if (urn === stack) tools.emit("unhealthy", `${STALE} ${reason}`);
            else
                tools.emit(
                    "gave-up",
                    `${reason} So it is left out of the heal. Run \`pulumi up\` to review and apply the edit.`,
                );
        }
        const { earlier = [] } = notesIn(group.tpu?.outputs);
        const isAllRenewed = dependents.length === pending.length && [...this.leftOut].every((urn) => urn === stack);
        if (!mayLack && !(isAllRenewed && earlier.length > 0)) return;
        const completedUp = this.failedUp;
        await tools.stack.withLock(tools.urn, (locked) => {
            if (notesIn(locked.tpu?.outputs).write !== notesIn(group.tpu?.outputs).write || !locked.tpu)
                return undefined;
            return new Map([[locked.urn, notesWrite(locked, { completedUp, earlier: isAllRenewed ? [] : earlier })]]);
        });
        this.failedUp = undefined;
    }
}
