import once from "lodash/once";
import type { Transport } from "./calls";
import type { Endpoint } from "./endpoint";
import { httpTransport } from "./http";

// Google's client takes a third of a second to start, which an `up` with nothing to do never needs to spend.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const grpc = once(() => require("./grpc") as typeof import("./grpc"));

/** Sends each call over gRPC if the client's protos can carry it whole, and as JSON if not. */
export function connect(endpoint: Endpoint): Transport {
    const overGrpc = once(() => grpc().grpcTransport(endpoint));
    const overHttp = httpTransport(endpoint);
    return (call) => (!call.whole && grpc().fitsGrpc(call) ? overGrpc()(call) : overHttp(call));
}
