/** Converts between JSON and the client's own protos, so that gRPC carries exactly the fields that the client knows. */
import { readFileSync } from "node:fs";
import { protobuf, serializer } from "google-gax";
import { isObject, JsonObject } from "../api/json";

const field = (id: number, type = "string"): protobuf.IField => ({ id, type });

const descriptors = (file: string): protobuf.INamespace =>
    JSON.parse(readFileSync(require.resolve(file), "utf8")) as protobuf.INamespace;

const root = protobuf.Root.fromJSON(descriptors("@google-cloud/tpu/build/protos/protos.json"));

// The service sends this and the details of errors inside `Any`; the client's protos have neither.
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
const rpc = protobuf.Root.fromJSON(descriptors("google-gax/build/protos/status.json")).lookup("google.rpc");
const { Status, ...details } = (rpc as protobuf.Namespace).toJSON().nested ?? {};
root.define("google.rpc", details);
root.resolveAll();

export const SERVICES = ["google.cloud.tpu.v2alpha1.Tpu", "google.longrunning.Operations"].map((name) =>
    root.lookupService(name),
);

export const STATUS = root.lookupType("google.rpc.Status");

const valuesOf = (...enums: string[]): Set<string> =>
    new Set(enums.flatMap((name) => Object.keys(root.lookupEnum(`google.cloud.tpu.v2alpha1.${name}`).values)));

/** By field name. */
const KNOWN_VALUES = new Map([
    ["state", valuesOf("QueuedResourceState.State", "Node.State")],
    ["health", valuesOf("Node.Health")],
]);

/** How a state or health that Google added after the client was built reaches it. */
const NEW_VALUE_NUMBER = 99;

const isMap = (key: string): boolean => key === "labels" || key === "metadata";

const hasProto = (detail: JsonObject): boolean =>
    root.lookup(String(detail["@type"]).replace(/^.*\//, ".")) instanceof protobuf.Type;

/** Gives numbers to unknown enum values, and drops error details of unknown types. */
function encodable(value: unknown, key = ""): unknown {
    const known = KNOWN_VALUES.get(key);
    if (known && typeof value === "string")
        return !value || known.has(value) ? value : Number(value) || NEW_VALUE_NUMBER;
    if (isMap(key) || key === "networkEndpoints") return value;
    if (Array.isArray(value)) return key === "details" ? value.filter(hasProto) : value.map((item) => encodable(item));
    if (!isObject(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(entries.map(([name, item]) => [name, encodable(item, name)]));
}

export function encode(type: protobuf.Type, json: object): Buffer {
    const message = serializer.fromProto3JSON(type, encodable(json) as serializer.JSONValue);
    const bytes = type.encode(message ?? {}).finish();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function decode(type: protobuf.Type, bytes: Buffer): JsonObject {
    // The decoder makes up an empty map for each one that did not arrive.
    const withoutEmptyMaps = (key: string, value: unknown): unknown =>
        isMap(key) && isObject(value) && Object.keys(value).length === 0 ? undefined : value;
    return JSON.parse(JSON.stringify(serializer.toProto3JSON(type.decode(bytes)), withoutEmptyMaps)) as JsonObject;
}
