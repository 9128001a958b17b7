import { TpuClient } from "@google-cloud/tpu/build/src/v2alpha1";
import { PassThroughClient } from "google-auth-library";
import { grpc } from "google-gax";
import type { CallOptions, CancellablePromise, ClientOptions, protobuf } from "google-gax";
import cloneDeepWith from "lodash/cloneDeepWith";
import set from "lodash/set";
import snakeCase from "lodash/snakeCase";
import unset from "lodash/unset";
import { collectionOf } from "./calls";
import type { Call, Carrier } from "./calls";
import { isPlainText, noAnswer, SILENCE_LIMIT_MS } from "./endpoint";
import type { Endpoint } from "./endpoint";
import { failureOf } from "./failure";
import type { Failure } from "./failure";
import { fromPacked, fromTrailer } from "./grpcStatus";
import type { PackedStatus } from "./grpcStatus";
import { shareString } from "./json";
import { unlessAborted, within } from "./limits";
import { carries, messageType, toJson, toProto } from "./protos";
import type { Operation } from "./types";

/** Given in place of a reply that is over the limit. */
export const TOO_LARGE = Symbol("too large");

const bodyType = ({ method }: Call): protobuf.Type => messageType(method === "updateNode" ? "Node" : "QueuedResource");

export const fitsGrpc = (call: Call): boolean => !call.body || carries(bodyType(call), call.body);

function toRequest(call: Call): object {
    const { method, name, params = {}, body = {} } = call;
    if (method === "createQueuedResource") {
        return { parent: name, ...params, queuedResource: toProto(bodyType(call), body) };
    }
    if (method === "updateNode") {
        const paths = String(params.updateMask).split(",");
        const updateMask = { paths: paths.map((path) => path.split(".").map(snakeCase).join(".")) };
        return { node: toProto(bodyType(call), body), updateMask };
    }
    return { [collectionOf(method) ? "parent" : "name"]: name, ...params };
}

/** The protos lack the types of an error's details, which would fail the whole reply, so these are unpacked apart. */
function toQueuedResource(reply: { state?: { failedData?: { error?: PackedStatus } } }): unknown {
    const error = reply.state?.failedData?.error;
    unset(reply, "state.failedData.error");
    const json = toJson(messageType("QueuedResource"), reply) as object;
    return error ? set(json, "state.failedData.error", fromPacked(error)) : json;
}

type PackedOperation = Omit<Operation, "error"> & { error?: PackedStatus };

/** The response and metadata are left packed: the service's types differ from those in the protos. */
const toOperation = ({ name, done, error }: PackedOperation): Operation => ({
    name,
    done,
    error: error ? fromPacked(error) : undefined,
});

/** The client gives the result, the next request or the operation, and the raw reply. */
type Results = [object, PackedOperation, object];

function toReply({ method }: Call, [result, operation, page]: Results): unknown {
    switch (method) {
        case "getOperation":
            return toOperation(result as PackedOperation);
        case "createQueuedResource":
        case "deleteQueuedResource":
        case "updateNode":
            return toOperation(operation);
        case "getQueuedResource":
            return toQueuedResource(result);
        case "getNode":
            return toJson(messageType("Node"), result);
        default:
            return toJson(messageType(`L${method.slice(1)}Response`), page);
    }
}

/** gRPC reports its own troubles with the service's codes, so only its words tell the two apart. */
const UNSENT = /^(No connection established|Name resolution failed)/;
/** A stream that the peer has reset, which gRPC reports with the code 8 or 7. */
const RESET = /^(Bandwidth exhausted or memory limit exceeded|Protocol not secure enough)/;
const OVER_LIMIT = /^Received message (larger than max|that decompresses to a size larger)/;

function toFailure(error: Partial<grpc.ServiceError>): Failure {
    const message = error.details ?? error.message ?? "";
    const [trailer] = error.metadata?.get("grpc-status-details-bin") ?? [];
    return failureOf({ code: error.code, message, details: Buffer.isBuffer(trailer) ? fromTrailer(trailer) : [] });
}

const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "http:" ? 80 : 443));

/** The options that gRPC would derive from `https_proxy`. */
function throughProxy({ url }: Endpoint, proxy: URL): ClientOptions {
    const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
    return {
        apiEndpoint: proxy.hostname,
        port: portOf(proxy),
        "grpc.http_connect_target": `dns:${url.hostname}:${portOf(url)}`,
        "grpc.default_authority": url.host,
        ...(proxy.username && { "grpc.http_connect_creds": login }),
    };
}

/** Google's own client. It is given no credentials, so it looks for none: each call brings its headers. */
function newClient(endpoint: Endpoint, mostBytes: number): TpuClient {
    const options: ClientOptions = {
        apiEndpoint: endpoint.url.hostname,
        port: portOf(endpoint.url),
        ...(endpoint.proxy && throughProxy(endpoint, endpoint.proxy)),
        "grpc.enable_http_proxy": 0,
        "grpc.max_receive_message_length": mostBytes,
        "grpc.keepalive_time_ms": 20_000,
        "grpc.keepalive_timeout_ms": 5000,
        // From the process's pool, a new client would get the very connection that has gone silent.
        "grpc.use_local_subchannel_pool": 1,
    };
    const sslCreds = isPlainText(endpoint) ? grpc.credentials.createInsecure() : grpc.credentials.createSsl();
    // The client takes any AuthClient, though its types name only some.
    return new TpuClient(Object.assign(options, { sslCreds, authClient: new PassThroughClient() }));
}

type Rpc = (request: object, options: CallOptions) => Promise<unknown>;

export function grpcTransport(endpoint: Endpoint, mostBytes: number): Carrier {
    let current: TpuClient | undefined;

    return async (call, headers, signal) => {
        const client = (current ??= newClient(endpoint, mostBytes));
        const options = { retry: null, autoPaginate: false, otherArgs: { headers: { ...headers } } };
        const rpc = client[call.method].bind(client) as Rpc;
        const pending = rpc(toRequest(call), options) as CancellablePromise<Results>;
        return within({ signal, deadlineMs: Date.now() + SILENCE_LIMIT_MS }, async (limit) => {
            let results: Results;
            try {
                results = await unlessAborted(pending, limit);
            } catch (error) {
                const failed = error as Partial<grpc.ServiceError>;
                if (OVER_LIMIT.test(failed.details ?? "")) return TOO_LARGE;
                const unsent = UNSENT.test(failed.details ?? "");
                const wasReset = RESET.test(failed.details ?? "");
                if (!limit.aborted && !unsent && !wasReset) throw toFailure(failed);
                pending.cancel();
                // Keepalive does not cover a connection that hangs in its handshake. Closing cuts no call under way.
                if (current === client) current = undefined;
                client.close().catch(() => undefined);
                throw noAnswer(endpoint, failed.details ?? "the call timed out", !unsent);
            }
            const share = (value: unknown): unknown => (typeof value === "string" ? shareString(value) : undefined);
            return cloneDeepWith(toReply(call, results), share) as unknown;
        });
    };
}
