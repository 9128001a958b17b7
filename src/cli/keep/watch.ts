/** Asks the provider what each of the stack's TPUs needs. */
import { Failure, isTransient } from "../../client/failure";
import type { Inspector, TpuReport } from "../../provider/operations/inspect";
import { dependentsOf, find } from "./graph";
import type { Resource } from "./graph";

export interface Finding extends Partial<TpuReport> {
    urn: string;
    text: string;
    /** Tells a request from its replacement, which may have the same name. */
    createTime?: string;
    /** The read failed, which says nothing of the TPU. */
    unread?: "outage" | "refused";
}

export class Watch {
    constructor(private readonly inspector: Inspector) {}

    /** All at once, so that the TPUs of a zone share its lists. */
    look(resources: Resource[], tpus: string[]): Promise<Finding[]> {
        return Promise.all(tpus.map((urn) => this.lookAt(resources, urn)));
    }

    private async lookAt(resources: Resource[], urn: string): Promise<Finding> {
        const { outputs, pendingReplacement } = find(resources, urn) ?? {};
        if (!outputs) return { urn, text: "The stack holds no request for it.", need: "replace" };
        const known = { urn, createTime: outputs.createTime as string };
        try {
            const found = { ...known, ...(await this.inspector.inspect(outputs)) };
            if (pendingReplacement) return { ...found, text: "It is deleted, and not yet replaced.", need: "replace" };
            const cutShort = dependentsOf(resources, [urn]).some(
                (it) => it.pendingReplacement || it.initErrors?.length,
            );
            if (found.need || !found.ready || !cutShort) return found;
            return { ...found, text: `${found.text} Its dependents are unfinished.`, need: "resume" };
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            return { ...known, text: error.message, unread: isTransient(error) ? "outage" : "refused" };
        }
    }
}
