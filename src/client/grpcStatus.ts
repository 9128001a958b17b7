/** Unpacks the details of a status that came over gRPC into the form that they have in JSON. */
import { protobuf, serializer } from "google-gax";
import { toStatus } from "./status";
import type { Status } from "./types";

/** The fields that are read, from google/rpc/error_details.proto. The client's protos lack these messages. */
const { root } = protobuf.parse(`
    syntax = "proto3";
    package google;
    message protobuf { message Duration { int64 seconds = 1; int32 nanos = 2; } }
    message rpc {
        message Status {
            message Packed { string type = 1; bytes value = 2; }
            repeated Packed details = 3;
        }
        message ErrorInfo { string reason = 1; string domain = 2; map<string, string> metadata = 3; }
        message RetryInfo { .google.protobuf.Duration retry_delay = 1; }
        message QuotaFailure {
            message Violation { string subject = 1; string description = 2; string quota_id = 5; int64 quota_value = 7; }
            repeated Violation violations = 1;
        }
    }
`);
root.resolveAll();

export interface PackedStatus {
    code?: number;
    message?: string;
    details?: { type_url: string; value: Uint8Array }[];
}

/** A detail of another type, or a broken one, is left out: the code and the message still count. */
function unpack(typeUrl: string, bytes: Uint8Array): NonNullable<Status["details"]> {
    try {
        const message = root.lookupType(`.${typeUrl.split("/").at(-1)}`).decode(bytes);
        return [{ "@type": typeUrl, ...(serializer.toProto3JSON(message) as object) }];
    } catch {
        return [];
    }
}

/** A status inside a reply: an operation's error, or a request's `failedData`. */
export function fromPacked({ code, message, details = [] }: PackedStatus): Status {
    const unpacked = details.flatMap((detail) => unpack(detail.type_url, detail.value));
    return { ...toStatus({ code, message }), ...(unpacked.length > 0 && { details: unpacked }) };
}

/** The details of a failed call, from its `grpc-status-details-bin` trailer. */
export function fromTrailer(bytes: Uint8Array): Status["details"] {
    try {
        const type = root.lookupType("google.rpc.Status");
        const { details = [] } = type.toObject(type.decode(bytes)) as {
            details?: { type: string; value: Uint8Array }[];
        };
        return details.flatMap((detail) => unpack(detail.type, detail.value));
    } catch {
        return [];
    }
}
