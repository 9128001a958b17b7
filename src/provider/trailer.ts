/**
 * The error of a failed step travels to the engine in a gRPC trailer, which may hold only 8 KB. The trailer has the partial
 * state and two copies of the message in base 64, and a third copy of the message beside them.
 */
import type { Props } from "../schema/props";

const TRAILER_BYTES = 7500;
const STATE_COST = 4 / 3;
const MESSAGE_COST = 2 * (4 / 3) + 1;
/** A message is never cut below this. */
const LEAST_MESSAGE_BYTES = 400;

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value ?? ""));

/** The largest partial state that leaves room for a message of this size. */
export const roomForState = (messageBytes = LEAST_MESSAGE_BYTES): number =>
    Math.floor((TRAILER_BYTES - MESSAGE_COST * messageBytes) / STATE_COST);

export const roomForMessage = (state: Props): number =>
    Math.max(Math.floor((TRAILER_BYTES - STATE_COST * bytesOf(state)) / MESSAGE_COST), LEAST_MESSAGE_BYTES);
