import * as pulumi from "@pulumi/pulumi";

let waiters = 0;

/** A waiting request holds one of the engine's slots. Those beyond the limit are not even submitted. */
export function countWaiter(): void {
    // The SDK puts the engine's limit here for its own child processes.
    const limit = Number(process.env.PULUMI_NODEJS_PARALLEL);
    if (++waiters !== limit + 1 || limit < 1) return;
    void pulumi.log.warn(
        `This program has more than ${limit} TPU requests, and Pulumi works on ${limit} resources at a time: the others ` +
            "do not enter the queue until one is granted. Pass --parallel with at least the number of requests.",
    );
}
