/** Gets each archive onto this machine as soon as its run is seen, and says so if that fails. */
import { archiveName } from "../../provider/command/files";
import type { Announcer } from "./announcer";
import { workersOf } from "./observe/commands";
import type { CommandStanding } from "./observe/needs";
import type { RequestStanding } from "./observe/request";
import type { Group } from "./state/group";
import { archiveLost, archiveOf } from "./steps/archives";
import type { World } from "./world";

const CHECK_EVERY_MS = 600_000;

export class ArchiveWatch {
    private readonly checked = new Map<string, { archive: string; againMs: number }>();

    constructor(
        private readonly world: World,
        private readonly announcer: Announcer,
    ) {}

    async secure(
        group: Group,
        commands: CommandStanding[],
        { seen }: RequestStanding,
        signal: AbortSignal,
    ): Promise<void> {
        for (const command of commands) {
            const { urn, state, need } = command;
            const archive = state.__files && archiveName(state.__files);
            const last = this.checked.get(urn);
            if (!archive || need === "final" || (last?.archive === archive && Date.now() < last.againMs)) continue;
            const workers = { ...workersOf(this.world, group, command, seen), signal };
            const fault = await archiveOf(this.world, command, workers).then(
                (path) => (path ? undefined : archiveLost(this.world, command)),
                (error: Error) => error,
            );
            if (signal.aborted) return;
            this.checked.set(urn, { archive, againMs: Date.now() + CHECK_EVERY_MS * this.world.pollScale });
            if (fault) this.announcer.once(`archive ${urn}`, archive, "unhealthy", fault.message);
        }
    }
}
