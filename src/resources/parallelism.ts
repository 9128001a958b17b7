import * as pulumi from "@pulumi/pulumi";
import { parallelLimit } from "./sdk";

let waiters = 0;

/** A waiting request holds one of the engine's slots. Those beyond the limit are not even submitted. */
export function countWaiter(): void {
    const limit = parallelLimit();
    if (++waiters !== limit + 1 || limit < 1) return;
    void pulumi.log.warn(
        `This program has more than ${limit} TPU requests, and Pulumi works on ${limit} resources at a time: the other requests ` +
            "do not enter the queue until an earlier request is granted. Pass --parallel with at least the number of requests.",
    );
}
