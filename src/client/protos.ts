import { protobuf, serializer } from "google-gax";
import descriptors from "@google-cloud/tpu/build/protos/protos.json";

let root: protobuf.Root | undefined;

/** A message of the client's v2alpha1 protos. */
export function messageType(name: string): protobuf.Type {
    root ??= protobuf.Root.fromJSON(descriptors);
    return root.lookupType(`google.cloud.tpu.v2alpha1.${name}`);
}

/** Whether the protos know every field and enum value of this JSON. The client drops the others without a word. */
export function carries(type: protobuf.Type, json: object): boolean {
    return Object.entries(json).every(([key, value]: [string, unknown]) => {
        const field = type.fields[key];
        if (!field) return false;
        const inner = field.resolve().resolvedType;
        if (!inner || inner.fullName.startsWith(".google.protobuf.")) return true;
        return [value]
            .flat()
            .every((item) =>
                inner instanceof protobuf.Enum ? String(item) in inner.values : carries(inner, item as object),
            );
    });
}

/** A plain object: from a message, the client would also send the inherited defaults, on both sides of a oneof. */
export const toProto = (type: protobuf.Type, json: object): object =>
    type.toObject(serializer.fromProto3JSON(type, json as serializer.JSONValue) ?? type.create());

export const toJson = (type: protobuf.Type, reply: object): unknown => serializer.toProto3JSON(type.fromObject(reply));
