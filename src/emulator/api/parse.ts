/** Reads a body as Google's front end does: lenient about spelling, strict about meaning. */
import { camelCase, isObject, JsonObject, snakeCase } from "./json";
import { Enum, Field, isMessage, Message, Scalar, Version } from "./messages";
import { malformed } from "./refusal";

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;
const MAX_DURATION_SECONDS = 315_576_000_000;
const MAX_TIMESTAMP_SECONDS = 253_402_300_799;

const isInteger = (value: unknown): value is string | number =>
    typeof value === "string" ? /^-?\d+$/.test(value) : Number.isInteger(value);

/** Google's own samples write times and durations as `{ seconds }`. */
function secondsAndFraction(value: unknown): [number, string] | undefined {
    if (!isObject(value)) return undefined;
    const { seconds = 0, nanos = 0, ...others } = value;
    if (!isInteger(seconds) || !isInteger(nanos) || Object.keys(others).length > 0) return undefined;
    return [Number(seconds), Number(nanos) ? `.${String(nanos).padStart(9, "0")}` : ""];
}

function readDuration(value: unknown): string | undefined {
    const parts = secondsAndFraction(value);
    const text = parts ? `${parts.join("")}s` : value;
    if (typeof text !== "string" || !/^-?\d+(\.\d{1,9})?s$/.test(text)) return undefined;
    return Math.abs(parseFloat(text)) <= MAX_DURATION_SECONDS ? text : undefined;
}

function readTimestamp(value: unknown): string | undefined {
    const parts = secondsAndFraction(value);
    if (parts && Math.abs(parts[0]) > MAX_TIMESTAMP_SECONDS) return undefined;
    const text = parts ? new Date(parts[0] * 1000).toISOString().replace(".000", parts[1]) : value;
    if (typeof text !== "string") return undefined;
    const day = RFC_3339.exec(text)?.[1];
    const inRange = Date.parse(text) < (MAX_TIMESTAMP_SECONDS + 1) * 1000;
    // `Date` would turn 30 February into a day in March.
    return day && inRange && new Date(day).toISOString().startsWith(day) ? text : undefined;
}

/** Each gives the value in its usual JSON form, or `undefined` if it is not of that type. */
const READERS: Record<Scalar, (value: unknown) => unknown> = {
    string: (value) => (typeof value === "string" ? value : undefined),
    bool: (value) => (typeof value === "boolean" ? value : undefined),
    int32: (value) => (isInteger(value) && Math.abs(Number(value)) < 2 ** 31 ? Number(value) : undefined),
    int64: (value) => (isInteger(value) && Math.abs(Number(value)) < 2 ** 63 ? String(value) : undefined),
    duration: readDuration,
    timestamp: readTimestamp,
    map: (value) => (isObject(value) && Object.values(value).every((v) => typeof v === "string") ? value : undefined),
    opaque: (value) => value,
};

const TYPE_NAMES: Partial<Record<Scalar, string>> = {
    duration: "type.googleapis.com/google.protobuf.Duration",
    timestamp: "type.googleapis.com/google.protobuf.Timestamp",
};

const readEnum = ({ numbers }: Enum, value: unknown): string | undefined =>
    [...numbers].find((entry) => entry.includes(value as string | number))?.[0];

function readValue(type: Field["type"], value: unknown, version: Version, path: string): unknown {
    if (isMessage(type)) return parse(type, value, version, path);
    const result = typeof type === "string" ? READERS[type](value) : readEnum(type, value);
    if (result !== undefined) return result;
    const expected = typeof type === "string" ? (TYPE_NAMES[type] ?? `TYPE_${type.toUpperCase()}`) : "TYPE_ENUM";
    throw malformed(`Invalid value at '${path}' (${expected}), ${JSON.stringify(value)}`);
}

function findField(type: Message, key: string, version: Version): [string, Field] | undefined {
    const spelled = camelCase(key);
    if (version === "v2") return [...type.fields].find(([name, { v2 }]) => (v2 ?? name) === spelled);
    const field = type.fields.get(spelled);
    return field && [spelled, field];
}

/** Gives the message in v2alpha1 spelling, with nothing added or left out but nulls. */
export function parse(type: Message, json: unknown, version: Version, path: string): JsonObject {
    if (!isObject(json)) throw malformed(`Invalid value at '${path}' (TYPE_MESSAGE), ${JSON.stringify(json)}`);
    const result: JsonObject = {};
    const oneofs = new Set<string>();
    for (const [key, value] of Object.entries(json)) {
        const found = findField(type, key, version);
        if (!found) {
            throw malformed(`Invalid JSON payload received. Unknown name "${key}" at '${path}': Cannot find field.`);
        }
        if (value === null) continue;
        const [name, field] = found;
        if (field.oneof && value !== "") {
            if (oneofs.has(field.oneof)) {
                throw malformed(
                    `Invalid value at '${path}' (oneof), oneof field '${field.oneof}' is already set. Cannot set '${key}'`,
                );
            }
            oneofs.add(field.oneof);
        }
        const at = `${path}.${snakeCase(key)}`;
        // A lone item stands for a list of one, as `node_spec` does in Google's samples.
        result[name] = field.repeated
            ? [value].flat().map((item, index) => readValue(field.type, item, version, `${at}[${index}]`))
            : readValue(field.type, value, version, at);
    }
    return result;
}
