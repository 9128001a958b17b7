import { TpuClient } from "@google-cloud/tpu/build/src/v2alpha1";
import { PassThroughClient } from "google-auth-library";
import { grpc } from "google-gax";
import type { CallOptions, ClientOptions, protobuf } from "google-gax";
import snakeCase from "lodash/snakeCase";
import unset from "lodash/unset";
import { collectionOf } from "./calls";
import type { Call, Transport } from "./calls";
import { CALL_TIMEOUT_MS, isPlainText } from "./endpoint";
import type { Endpoint } from "./endpoint";
import { failureOf, toStatus } from "./failure";
import { carries, messageType, toJson, toProto } from "./protos";
import type { Operation } from "./types";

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

/** An error's details may be of a type that the protos lack, which would fail the whole reply. */
function withoutDetails(request: object): object {
    unset(request, "state.failedData.error.details");
    return request;
}

/** The response and metadata are left packed: the service's types differ from those in the protos. */
const toOperation = ({ name, done, error }: Operation): Operation => ({
    name,
    done,
    error: error ? toStatus(error) : undefined,
});

/** The client gives `[result, next request or operation, raw reply]`. */
function toReply({ method }: Call, [result, operation, page]: [object, Operation, object]): unknown {
    switch (method) {
        case "getOperation":
            return toOperation(result as Operation);
        case "createQueuedResource":
        case "deleteQueuedResource":
        case "updateNode":
            return toOperation(operation);
        case "getQueuedResource":
            return toJson(messageType("QueuedResource"), withoutDetails(result));
        case "getNode":
            return toJson(messageType("Node"), result);
        default:
            if (method === "listQueuedResources") (result as object[]).forEach(withoutDetails);
            return toJson(messageType(`L${method.slice(1)}Response`), page);
    }
}

type Rpc = (request: object, options: CallOptions) => Promise<[object, Operation, object]>;

/** Google's own client. It is given no credentials, so it looks for none: each call brings its headers. */
export function grpcTransport(endpoint: Endpoint): Transport {
    const plain = isPlainText(endpoint);
    const options = {
        apiEndpoint: endpoint.url.hostname,
        port: Number(endpoint.url.port || (plain ? 80 : 443)),
        sslCreds: plain ? grpc.credentials.createInsecure() : grpc.credentials.createSsl(),
        authClient: new PassThroughClient(),
        "grpc.enable_http_proxy": plain ? 0 : 1,
        "grpc.max_reconnect_backoff_ms": 10_000,
    };
    const client = new TpuClient(options as unknown as ClientOptions);
    return async (call) => {
        const headers = { ...(await endpoint.headers()) };
        const service = call.method === "getOperation" ? client.operationsClient : client;
        const rpc = (service as unknown as Record<Call["method"], Rpc>)[call.method].bind(service);
        const settings = { timeout: CALL_TIMEOUT_MS, retry: null, autoPaginate: false, otherArgs: { headers } };
        const reply = await rpc(toRequest(call), settings).catch((error: grpc.ServiceError) => {
            throw failureOf(toStatus({ code: error.code, message: error.details ?? error.message }));
        });
        return toReply(call, reply);
    };
}
