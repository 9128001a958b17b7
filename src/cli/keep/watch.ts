/** Looks at the stack's TPUs through the API, and asks the provider's own diff what each one needs. */
import { readConfig } from "../../client/config";
import { Failure, isTransient } from "../../client/failure";
import type { Status } from "../../client/types";
import { contextsFor } from "../../provider/actions/context";
import type { Context, Host } from "../../provider/actions/context";
import type { Props } from "../../schema/contract";
import { decide } from "../../provider/rules/decide";
import { parseArgs } from "../../schema/schema";
import { observeAgain } from "../../provider/actions/observe";
import { observeState } from "../../provider/operations/read";
import { condition, failureOf, slicesNote, stepFailed, subject } from "../../provider/rules/messages";
import { closedWindow } from "../../provider/operations/preflight";
import { isDead, phaseOf } from "../../provider/rules/phase";
import type { Sighting } from "../../provider/rules/phase";
import { openState } from "../../provider/rules/state";
import type { Stored } from "../../provider/rules/state";
import { dependentsOf, find } from "./graph";
import type { Resource } from "./graph";

export interface Finding {
    urn: string;
    /** A sentence. It stays the same while nothing happens. */
    text: string;
    /** `"replace"` if the request is lost, `"resume"` if a wait or a dependent is unfinished. */
    need?: "replace" | "resume";
    /** Tells a request from its replacement, which may have the same name. */
    createTime?: string;
    /** It has had all of its addresses. */
    ran?: boolean;
    failure?: Status;
    /** Why a new request could only fail. */
    hopeless?: string;
    /** The read failed, which says nothing of the TPU. */
    unread?: "outage" | "refused";
}

function judge(stored: Stored, sightings: [Sighting, ...Sighting[]]): Pick<Finding, "text" | "need" | "failure"> {
    const [seen] = sightings;
    const text = `${subject(seen.name)} is ${condition(seen)}.${slicesNote(seen)}`;
    const { action } = decide(stored, stored.inputs, sightings);
    if (isDead(seen) && action === "replace") return { text, need: "replace", failure: failureOf(seen) };
    if (isDead(seen)) return { text: `${text} It is not asked for again, as \`onEnded\` is "keep".` };
    // The service repairs a slice by itself. Its new addresses call for an `up` only once they are there.
    const repairing = stored.notes.ran && phaseOf(seen) !== "ready";
    return { text, need: action === "resume" && !repairing ? "resume" : undefined };
}

export class Watch {
    private readonly contextFor: (outputs: Props) => Context;
    private readonly last = new Map<string, { createTime: string; seen: Sighting }>();

    constructor(connect: Host["connect"]) {
        const nothing = (): Promise<void> => Promise.resolve();
        this.contextFor = contextsFor({
            config: readConfig(),
            connect,
            log() {},
            flush: nothing,
            sleep: nothing,
            stopRequested: () => false,
        });
    }

    /** All at once, so that the TPUs of a zone share its lists. */
    look(resources: Resource[], tpus: string[]): Promise<Finding[]> {
        return Promise.all(tpus.map((urn) => this.lookAt(resources, urn)));
    }

    private async lookAt(resources: Resource[], urn: string): Promise<Finding> {
        const { outputs, pendingReplacement } = find(resources, urn) ?? {};
        if (!outputs) return { urn, text: "The stack holds no request for it.", need: "replace" };
        const stored = openState(outputs);
        const { name, createTime } = stored.status;
        const [hopeless] = closedWindow({ name, body: { queueingPolicy: parseArgs(stored.inputs).queueingPolicy } });
        const known = { urn, createTime, ran: stored.notes.ran, hopeless };
        if (pendingReplacement)
            return { ...known, text: `${subject(name)} is deleted, and not yet replaced.`, need: "replace" };

        const context = this.contextFor(outputs);
        try {
            const sightings = await this.observe(context, urn, stored);
            const found = { ...known, ...judge(stored, sightings) };
            if (found.need || phaseOf(sightings[0]) !== "ready") return found;
            const cutShort = dependentsOf(resources, [urn]).some(
                (it) => it.pendingReplacement || it.initErrors?.length,
            );
            return cutShort
                ? { ...found, text: `${found.text} Its dependents are unfinished.`, need: "resume" }
                : found;
        } catch (error) {
            if (!(error instanceof Failure)) throw error;
            const text = stepFailed(context, "read", name, error);
            return { ...known, text, unread: isTransient(error) ? "outage" : "refused" };
        }
    }

    /** The zone's lists are believed while they show no change. Anything else is confirmed as a diff would. */
    private async observe(context: Context, urn: string, stored: Stored): Promise<[Sighting, ...Sighting[]]> {
        const { createTime } = stored.status;
        const last = this.last.get(urn);
        if (last?.createTime === createTime && !stored.notes.rivals?.length) {
            const seen = await observeAgain(context, last.seen);
            if (phaseOf(seen) === phaseOf(last.seen)) return [seen];
        }
        const sightings = await observeState(context, stored);
        this.last.set(urn, { createTime, seen: sightings[0] });
        return sightings;
    }
}
