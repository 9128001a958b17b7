import type { Limit } from "p-limit";

export interface Batched<Item> {
    item: Item;
    resolve: () => void;
    reject: (error: unknown) => void;
}

/**
 * Gives a function that queues an item. All items that are queued when their turn comes go to one call of `work`, which may
 * settle some of them itself. The rest settle as `work` does.
 */
export function inBatches<Item>(
    turns: Limit,
    work: (batch: Batched<Item>[]) => Promise<void>,
): (item: Item) => Promise<void> {
    const queued: Batched<Item>[] = [];
    async function takeTurn(): Promise<void> {
        // The loops of several TPUs wake at the same moment.
        await new Promise((resolve) => setTimeout(resolve));
        const batch = queued.splice(0);
        await work(batch).then(
            () => batch.forEach(({ resolve }) => resolve()),
            (error: unknown) => batch.forEach(({ reject }) => reject(error)),
        );
    }
    return (item) =>
        new Promise((resolve, reject) => {
            if (queued.push({ item, resolve, reject }) === 1) void turns(takeTurn);
        });
}
