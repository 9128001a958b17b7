/**
 * Turns any JavaScript value into one that Pulumi sends whole, or into a marker that the provider's check refuses.
 * Pulumi itself would send a `Set` as `{}` and a `Buffer` as an object of bytes, and cannot send a `bigint` or a cycle.
 * An error thrown here could be inside an `apply`, where it would hide the other faults.
 */
import { isUtf8 } from "node:buffer";
import { types } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { OBJECT_KEYS } from "../schema/fields";
import { isObject } from "../schema/json";
import { UNSENDABLE } from "../schema/unsendable";
import type { Reason } from "../schema/unsendable";

/** Twice the depth of the deepest argument. */
const MAX_DEPTH = 16;
const LONE_SURROGATE = /\p{Surrogate}/u;

interface Place {
    /** The key under which the value stands. An item of a list has none. */
    key?: string;
    /** The objects that contain the value. */
    holders: object[];
    inOutput: boolean;
}

const refused = (reason: Reason): object => ({ [UNSENDABLE]: reason });

function scalar(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol") return refused("isFunction");
    if (typeof value === "string" && LONE_SURROGATE.test(value)) return refused("loneSurrogate");
    // JSON has no such numbers.
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
    return value;
}

/** The decoder leaves out a byte order mark, which would break the `#!` of a script. */
const text = (bytes: Uint8Array): unknown => (isUtf8(bytes) ? new TextDecoder().decode(bytes) : refused("notUtf8"));

/** What stands for an object that is one value, and not a collection. Undefined for any other object. */
function single(value: object): unknown {
    if (types.isDate(value)) return value.toJSON() ?? String(value);
    if (value instanceof URL) return value.href;
    if (types.isBoxedPrimitive(value)) return scalar(value.valueOf());
    if (types.isAnyArrayBuffer(value)) return text(new Uint8Array(value));
    if (types.isUint8Array(value) || types.isDataView(value)) {
        return text(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    }
    if (types.isTypedArray(value)) return refused("typedArray");
    // The engine gives a dynamic provider the id of a resource too.
    if (pulumi.CustomResource.isInstance(value)) return value.id;
    if (pulumi.Resource.isInstance(value)) return refused("isComponent");
    const isAsset = pulumi.asset.Asset.isInstance(value) || pulumi.asset.Archive.isInstance(value);
    return isAsset ? refused("isAsset") : undefined;
}

/** Whether a getter or a value is on the prototype chain, where `Object.entries` does not look. */
function inheritsData(value: object): boolean {
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (!prototype) return false;
    const isData = ([key, { value: member }]: [string, { value?: unknown }]): boolean =>
        key !== "__proto__" && typeof member !== "function";
    return Object.entries(Object.getOwnPropertyDescriptors(prototype)).some(isData) || inheritsData(prototype);
}

/** Whether `Object.entries` shows all that the object holds. A built-in, or a class with private fields, hides some. */
function showsAll(value: object): boolean {
    if (inheritsData(value)) return false;
    if (isObject(value) || types.isModuleNamespaceObject(value)) return true;
    return Object.prototype.toString.call(value) === "[object Object]" && Object.keys(value).length > 0;
}

function record(entries: [unknown, unknown][], inner: Place): object {
    const isText = ([key]: [unknown, unknown]): boolean =>
        ["string", "number", "boolean", "bigint"].includes(typeof key);
    if (!entries.every(isText)) return refused("badKey");
    const named = new Map(entries.map(([key, item]) => [String(key), item]));
    if (named.size < entries.length || named.has("__proto__")) return refused("badKey");
    if ([...named.keys()].some((key) => LONE_SURROGATE.test(key))) return refused("loneSurrogate");
    return Object.fromEntries([...named].map(([key, item]) => [key, sendable(item, { ...inner, key })]));
}

function collection(value: object, { key, holders, inOutput }: Place): object {
    if (holders.includes(value) || holders.length > MAX_DEPTH) return refused("tooDeep");
    const inner = { holders: [...holders, value], inOutput };
    if (Array.isArray(value) || types.isSet(value)) return Array.from(value, (item) => sendable(item, inner));
    if (types.isMap(value)) return record([...value], inner);
    if (!showsAll(value)) return refused("notPlain");
    const entries = Object.entries(value);
    // It would count as left out.
    if (inOutput && entries.length === 0 && key && !OBJECT_KEYS.includes(key)) return refused("wasEmptied");
    return record(entries, inner);
}

export function sendable(value: unknown, place: Place = { holders: [], inOutput: false }): unknown {
    if (pulumi.Output.isInstance(value)) return value.apply((known) => sendable(known, { ...place, inOutput: true }));
    // Pulumi knows only its own realm's promises, and a test runner such as Jest has two realms.
    if (types.isPromise(value)) return Promise.resolve(value).then((known) => sendable(known, place));
    return typeof value === "object" && value !== null ? (single(value) ?? collection(value, place)) : scalar(value);
}
