import type { Evidence } from "../evidence";
import type { CommandWatch } from "../observe/commands";
import type { RequestWatch } from "../observe/request";
import type { SharedStack } from "../sharedStack";
import type { EventName, World } from "../world";

/** What the steps of one TPU work with. */
export interface Tools {
    urn: string;
    world: World;
    stack: SharedStack;
    requestWatch: RequestWatch;
    commandWatch: CommandWatch;
    evidence: Evidence;
    emit(event: EventName, message: string): void;
    /** Makes a run of Pulumi leave the steps that are running. */
    force: AbortSignal;
}
