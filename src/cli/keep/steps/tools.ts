import type { Announcer } from "../announcer";
import { Evidence } from "../evidence";
import { CommandWatch } from "../observe/commands";
import { RequestWatch } from "../observe/request";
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

export function toolsFor(
    urn: string,
    announcer: Announcer,
    { world, stack, force }: Pick<Tools, "world" | "stack" | "force">,
): Tools {
    const evidence = new Evidence(world, announcer);
    const watches = { requestWatch: new RequestWatch(world), commandWatch: new CommandWatch(world, evidence) };
    return { urn, world, stack, force, evidence, ...watches, emit: announcer.emit };
}
