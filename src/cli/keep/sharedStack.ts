/** The stack as the loops of all TPUs share it: its latest state, and turns at its one lock. */
import cloneDeepWith from "lodash/cloneDeepWith";
import uniqBy from "lodash/uniqBy";
import pLimit from "p-limit";
import { Failure } from "../../client/failure";
import { isObject } from "../../schema/json";
import { SIGNATURE_KEY, type Props } from "../../schema/props";
import type { Resource } from "../../stack/graph";
import { inBatches, type Batched } from "./batches";
import { groupOf, ownResources, type Group } from "./state/group";
import type { Writes } from "./state/writes";
import { LockedError, type EngineRun, type EngineStep, type Snapshot, type World } from "./world";

/** Decides afresh from the group as it is under the lock. The signal aborts if the lock is lost. */
export type LockedWork = (group: Group, lockLost: AbortSignal) => Promise<Writes | undefined> | Writes | undefined;

export interface DestroyRequest {
    urn: string;
    /** Asked under the lock, just before the destroy. */
    isWanted: (group: Group) => Promise<boolean>;
    run: (groups: Group[]) => EngineRun;
    /** Requests with the same key share a run. */
    batchKey: string;
}

const unwrapped = (props: Props): Props =>
    cloneDeepWith(props, (value: unknown) =>
        isObject(value) && SIGNATURE_KEY in value ? value.value : undefined,
    ) as Props;

function withWrites({ resources, pending }: Snapshot, writes: Writes): Snapshot {
    const written = (resource: Resource): Resource => {
        const write = writes.get(resource.urn);
        if (!write || resource.delete) return resource;
        return { ...resource, outputs: unwrapped(write.outputs), inputs: write.inputs ?? resource.inputs };
    };
    return { resources: resources.map(written), pending };
}

/** The backend or the engine has failed, which says nothing of a TPU. */
const asOutage = (error: unknown): unknown =>
    error instanceof LockedError ? error : new Failure("unavailable", (error as Error).message);

export class SharedStack {
    /** When the read of `snapshot` began. */
    readMs = Date.now();
    private readonly turns = pLimit(1);
    private readonly reads = pLimit(1);
    private readonly queueRead = inBatches<void>(this.reads, () => this.readNow());
    private readonly queueWork = inBatches(this.turns, (batch: Batched<{ urn: string; work: LockedWork }>[]) =>
        this.lend(batch),
    );
    private readonly queueDestroy = inBatches(this.turns, (batch: Batched<DestroyRequest>[]) => this.destroyAll(batch));

    constructor(
        private readonly world: World,
        public snapshot: Snapshot,
    ) {}

    /** Ends with a state that is newer than this call. */
    read(): Promise<void> {
        return this.queueRead();
    }

    /** Ends once what `work` gives is stored. If the TPU's resources have changed since the last read, `work` is not called. */
    withLock(urn: string, work: LockedWork): Promise<void> {
        return this.queueWork({ urn, work });
    }

    /** A preview takes no lock, and no turn. `isWanted` is asked when the turn has come. */
    async up(run: EngineRun, isWanted: () => boolean): Promise<EngineStep[] | undefined> {
        return this.turns(async () => {
            await this.read();
            return isWanted()
                ? this.world.engine.run(run).finally(() => this.read().catch(() => undefined))
                : undefined;
        });
    }

    /** No `up` can begin and end between the look under the lock and the destroy, which follows at once. */
    destroy(request: DestroyRequest): Promise<void> {
        return this.queueDestroy(request);
    }

    private async readNow(): Promise<void> {
        const startMs = Date.now();
        this.snapshot = await this.world.engine.read().catch((error: unknown) => {
            throw asOutage(error);
        });
        this.readMs = startMs;
    }

    private async lend(batch: Batched<{ urn: string; work: LockedWork }>[]): Promise<void> {
        const targets = uniqBy(
            batch.flatMap(({ item }) => ownResources(groupOf(this.snapshot, item.urn))),
            "urn",
        );
        if (targets.length === 0) return this.read();
        const isTarget = ({ urn, id }: Resource): boolean => targets.some((it) => it.urn === urn && it.id === id);
        const writes: Writes = new Map();
        const failures = new Map<(typeof batch)[number], unknown>();
        let locked = this.snapshot;

        const workAll = async (lockLost: AbortSignal): Promise<Writes> => {
            await this.read();
            locked = this.snapshot;
            await Promise.all(
                batch.map(async (entry) => {
                    const group = groupOf(locked, entry.item.urn);
                    try {
                        const own = ownResources(group).every(isTarget)
                            ? await entry.item.work(group, lockLost)
                            : undefined;
                        for (const [urn, write] of own ?? []) writes.set(urn, write);
                    } catch (error) {
                        failures.set(entry, error);
                    }
                }),
            );
            return writes;
        };
        try {
            await this.world.engine.lendLock(targets, workAll);
        } catch (error) {
            // The targets may be gone, or the writes may have been stored after all.
            await this.read().catch(() => undefined);
            throw asOutage(error);
        }
        // A read that is under way may have begun before the writes.
        await this.reads(() => void (this.snapshot = withWrites(locked, writes)));
        for (const [{ reject }, error] of failures) reject(error);
    }

    private async destroyAll(batch: Batched<DestroyRequest>[]): Promise<void> {
        for (const key of new Set(batch.map(({ item }) => item.batchKey))) {
            const same = batch.filter(({ item }) => item.batchKey === key);
            await this.destroyTogether(same).catch((error: unknown) => same.forEach(({ reject }) => reject(error)));
        }
    }

    private async destroyTogether(batch: Batched<DestroyRequest>[]): Promise<void> {
        const wanted: Group[] = [];
        const asking = ({ urn, isWanted }: DestroyRequest): { urn: string; work: LockedWork } => ({
            urn,
            work: async (group) => void ((await isWanted(group)) && wanted.push(group)),
        });
        await this.lend(batch.map((entry) => ({ ...entry, item: asking(entry.item) })));
        const [first] = batch;
        if (!first || wanted.length === 0) return;
        await this.world.engine.run(first.item.run(wanted)).finally(() => this.read().catch(() => undefined));
    }
}
