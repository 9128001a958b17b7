/** What has changed for a TPU since its last round, and which setbacks that begins or ends. */
import type { Announcer } from "./announcer";
import type { RequestStanding } from "./observe/request";
import type { ProgramTurns } from "./programTurns";
import { retryClassOf } from "./retries";
import type { Setbacks } from "./setbacks";
import type { Group } from "./state/group";
import { notesIn, stateVersion } from "./state/notes";
import { workVersion } from "./work";

/** One denied read may be a blip in Google's IAM. */
const MOST_DENIALS = 3;

/** Each changes when the stored TPU, its nodes or its Commands' runs do. `tpu` is empty while the state lacks the TPU. */
function versionsOf(group: Group): { tpu: string; nodes: string; work: string } {
    const outputs = group.tpu?.outputs;
    const nodeIds = (outputs?.nodes as { id: string }[] | undefined)?.map(({ id }) => id);
    return {
        tpu: outputs ? stateVersion(outputs) : "",
        nodes: JSON.stringify([outputs?.createTime, nodeIds]),
        work: workVersion(group),
    };
}

export class ChangeWatch {
    /** How many reads in a row Google has denied. */
    denials = 0;
    private last = { tpu: "", nodes: "", work: "" };
    /** The version of the state whose refusal has been counted. */
    private refused?: string;

    constructor(
        private readonly setbacks: Setbacks,
        private readonly program: ProgramTurns,
        private readonly announcer: Announcer,
    ) {}

    get isUnreadable(): boolean {
        return this.denials >= MOST_DENIALS;
    }

    note(group: Group, request: RequestStanding | undefined): void {
        const { last, setbacks } = this;
        const now = versionsOf(group);
        const hasAppeared = last.tpu === "" && now.tpu !== "";
        const isOthersWrite = last.tpu !== "" && now.tpu !== last.tpu && !notesIn(group.tpu?.outputs).write;
        const isNewTpu = isOthersWrite || now.nodes !== last.nodes;
        if (hasAppeared || isOthersWrite || request?.phase === "ready") setbacks.clear("request");
        if (isNewTpu || now.work !== last.work) setbacks.clear("commands", "setUps", "dependents");
        if (isNewTpu) this.program.reset(isOthersWrite);
        this.last = now;

        const refusal = request?.phase === "refused" ? request.failure : undefined;
        if (refusal && this.refused !== now.tpu) setbacks.add("request", refusal);
        this.refused = refusal && now.tpu;

        const isDenied = request?.phase === "unread" && retryClassOf(request.failure) !== "passing";
        this.denials = isDenied ? this.denials + 1 : 0;
        if (isDenied && this.denials === MOST_DENIALS) this.announcer.emit("gave-up", request.text);
    }
}
