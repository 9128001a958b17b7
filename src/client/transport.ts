import once from "lodash/once";
import type { Call, Transport } from "./calls";
import type { Endpoint } from "./endpoint";
import { amended, Failure } from "./failure";
import { httpTransport } from "./http";

// Google's client takes a third of a second to start, which an `up` with nothing to do never needs to spend.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const grpc = once(() => require("./grpc") as typeof import("./grpc"));

/** gRPC holds a reply whole, and several times over, while JSON is read as it comes. */
const MOST_GRPC_BYTES = 1_000_000;

/** Google's echo of a request repeats its node for each slice. */
function hasLargeEcho({ body }: Call): boolean {
    const specs = (body && "tpu" in body && body.tpu?.nodeSpec) || [];
    return specs.some((spec) => JSON.stringify(spec).length * (spec.multiNodeParams?.nodeCount ?? 1) > MOST_GRPC_BYTES);
}

/** Sends each call over gRPC if the client's protos can carry it whole and replies are small, and as JSON if not. */
export function transportTo(endpoint: Endpoint): Transport {
    const overGrpc = once(() => grpc().grpcTransport(endpoint, MOST_GRPC_BYTES));
    const overHttp = httpTransport(endpoint);
    // gRPC cannot speak TLS to a proxy.
    let jsonOnly = endpoint.proxy?.protocol === "https:";

    return async (call) => {
        const { attempt = { signal: new AbortController().signal, sent: false } } = call;
        attempt.sent = false;
        const headers = await endpoint.headers(attempt.signal);
        attempt.signal.throwIfAborted();
        attempt.sent = true;

        jsonOnly ||= hasLargeEcho(call);
        if (jsonOnly || call.whole || !grpc().fitsGrpc(call)) return overHttp(call, headers, attempt.signal);
        const reply = await overGrpc()(call, headers, attempt.signal);
        if (reply !== grpc().TOO_LARGE) return reply;
        jsonOnly = true;
        // The service has carried the call out. Its `requestId` makes the second one the same call.
        return overHttp(call, headers, attempt.signal).catch((error: unknown) => {
            throw error instanceof Failure ? amended(error, { mayHaveApplied: true }) : error;
        });
    };
}
