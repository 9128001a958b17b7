/** Converts between JSON and the client's own protos, so that gRPC carries exactly the fields that the client knows. */
import { readFileSync } from "node:fs";
import { protobuf, serializer } from "google-gax";
import { isObject, JsonObject } from "../api/json";

const field = (id: number, type = "string"): protobuf.IField => ({ id, type });

const descriptors = readFileSync(require.resolve("@google-cloud/tpu/build/protos/protos.json"), "utf8");
const root = protobuf.Root.fromJSON(JSON.parse(descriptors) as protobuf.INamespace);

// The service sends these two inside `Any`; the client's protos have neither.
root.define("google.cloud.common", {
    OperationMetadata: {
        fields: {
            createTime: field(1, "google.protobuf.Timestamp"),
            endTime: field(2, "google.protobuf.Timestamp"),
            target: field(3),
            verb: field(4),
            cancelRequested: field(6, "bool"),
            apiVersion: field(7),
        },
    },
});
root.define("google.rpc", {
    QuotaFailure: {
        fields: { violations: { ...field(1, "Violation"), rule: "repeated" } },
        nested: { Violation: { fields: { subject: field(1), description: field(2) } } },
    },
});
root.resolveAll();

export const SERVICES = ["google.cloud.tpu.v2alpha1.Tpu", "google.longrunning.Operations"].map((name) =>
    root.lookupService(name),
);

export const STATUS = root.lookupType("google.rpc.Status");

const KNOWN_STATES = new Set(
    ["QueuedResourceState", "Node"].flatMap((type) =>
        Object.keys(root.lookupEnum(`google.cloud.tpu.v2alpha1.${type}.State`).values),
    ),
);

/** How a state that Google added after the client was built reaches it. */
const NEW_STATE_NUMBER = 99;

const isMap = (key: string): boolean => key === "labels" || key === "metadata";

function withStateNumbers(value: unknown, key = ""): unknown {
    if (key === "state" && typeof value === "string") {
        return !value || KNOWN_STATES.has(value) ? value : Number(value) || NEW_STATE_NUMBER;
    }
    if (isMap(key) || key === "networkEndpoints") return value;
    if (Array.isArray(value)) return value.map((item) => withStateNumbers(item));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(entries.map(([name, item]) => [name, withStateNumbers(item, name)]));
}

export function encode(type: protobuf.Type, json: object): Buffer {
    const message = serializer.fromProto3JSON(type, withStateNumbers(json) as serializer.JSONValue);
    return Buffer.from(type.encode(message ?? {}).finish());
}

export function decode(type: protobuf.Type, bytes: Buffer): JsonObject {
    // The decoder makes up an empty map for each one that did not arrive.
    const withoutEmptyMaps = (key: string, value: unknown): unknown =>
        isMap(key) && isObject(value) && Object.keys(value).length === 0 ? undefined : value;
    return JSON.parse(JSON.stringify(serializer.toProto3JSON(type.decode(bytes)), withoutEmptyMaps)) as JsonObject;
}
