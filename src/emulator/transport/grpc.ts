import { handleUnaryCall, Metadata, Server, ServerUnaryCall, StatusObject } from "@grpc/grpc-js";
import { protobuf } from "google-gax";
import { copy } from "../api/json";
import { LIMITS } from "../api/limits";
import { statusOf } from "../api/refusal";
import { Method, METHODS } from "../methods";
import { Incoming } from "../methods/context";
import { Service } from "../service";
import { recordedHeaders } from "./headers";
import { decode, encode, SERVICES, STATUS } from "./protos";

/** The fields of all request messages that the methods read. */
interface RequestMessage extends Pick<Incoming, "queuedResourceId" | "requestId" | "force" | "pageSize" | "pageToken"> {
    name?: string;
    parent?: string;
    queuedResource?: object;
    node?: { name?: string };
    updateMask?: string;
    queryPath?: string;
    workerIds?: string[];
}

function incoming(method: Method, message: RequestMessage, metadata: Metadata): Incoming {
    const { name, parent, queuedResource, node, updateMask, queryPath, workerIds, ...parameters } = message;
    const query = method.name === "GetGuestAttributes" ? copy({ queryPath, workerIds }) : undefined;
    return {
        ...parameters,
        method: method.name,
        name: name ?? parent ?? node?.name ?? "",
        transport: "grpc",
        version: "v2alpha1",
        ...recordedHeaders((header) => metadata.get(header)[0]?.toString()),
        body: queuedResource ?? node ?? query,
        updateMask: updateMask?.split(",").filter(Boolean),
    };
}

function grpcError(error: unknown): StatusObject {
    const status = statusOf(error);
    const metadata = new Metadata();
    try {
        if (status.details) metadata.set("grpc-status-details-bin", encode(STATUS, status));
    } catch {
        // Injected details that do not fit their protos are dropped; the code and message still arrive.
    }
    return { code: status.code, details: status.message, metadata };
}

function handler(service: Service, method: Method, rpc: protobuf.Method): handleUnaryCall<Buffer, Buffer> {
    const answer = async (call: ServerUnaryCall<Buffer, Buffer>): Promise<Buffer> => {
        const message = decode(rpc.resolvedRequestType as protobuf.Type, call.request);
        const reply = await service.handle(method, incoming(method, message, call.metadata), () => call.cancelled);
        return encode(rpc.resolvedResponseType as protobuf.Type, reply);
    };
    return (call, respond) => {
        answer(call).then(
            (bytes) => respond(null, bytes),
            (error) => respond(grpcError(error)),
        );
    };
}

/** A server that never listens: it is handed its connections. Other RPCs get UNIMPLEMENTED. */
export function grpcServer(service: Service): Server {
    const server = new Server({ "grpc.max_receive_message_length": LIMITS.bodyBytes });
    const asIs = (bytes: Buffer): Buffer => bytes;
    for (const definition of SERVICES) {
        for (const rpc of definition.methodsArray) {
            const method = METHODS.get(rpc.name);
            const path = `/${definition.fullName.slice(1)}/${rpc.name}`;
            if (method) server.register(path, handler(service, method, rpc), asIs, asIs, "unary");
        }
    }
    return server;
}
