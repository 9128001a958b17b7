import once from "lodash/once";
import type { Transport } from "./calls";
import type { Endpoint } from "./endpoint";
import { fitsGrpc, grpcTransport } from "./grpc";
import { httpTransport } from "./http";

/** Sends each call over gRPC if the client's protos can carry it whole, and as JSON if not. */
export function connect(endpoint: Endpoint): Transport {
    const overGrpc = once(() => grpcTransport(endpoint));
    const overHttp = httpTransport(endpoint);
    return (call) => (fitsGrpc(call) ? overGrpc()(call) : overHttp(call));
}
