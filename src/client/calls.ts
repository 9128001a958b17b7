import type { Node, RequestBody } from "./types";

/** Each call's HTTP verb, and the collection that it addresses under a location, if it does. */
const ROUTES = {
    createQueuedResource: ["POST", "queuedResources"],
    getQueuedResource: ["GET"],
    listQueuedResources: ["GET", "queuedResources"],
    deleteQueuedResource: ["DELETE"],
    resetQueuedResource: ["POST"],
    getNode: ["GET"],
    getGuestAttributes: ["POST"],
    listNodes: ["GET", "nodes"],
    updateNode: ["PATCH"],
    listAcceleratorTypes: ["GET", "acceleratorTypes"],
    listRuntimeVersions: ["GET", "runtimeVersions"],
    getOperation: ["GET"],
} as const;

export type Method = keyof typeof ROUTES;

/** What follows the name in the path of a custom method. */
const SUFFIXES: Partial<Record<Method, string>> = {
    getGuestAttributes: ":getGuestAttributes",
    resetQueuedResource: ":reset",
};

/** What a caller and a transport share during one attempt of a call. */
export interface Attempt {
    signal: AbortSignal;
    /** A transport clears this for as long as it knows that nothing has left, as while it fetches a token. */
    sent: boolean;
}

/** One call of the API, whatever carries it. */
export interface Call {
    method: Method;
    /** The resource, or for a list or a create, the location. */
    name: string;
    params?: Record<string, string | number | boolean>;
    body?: RequestBody | Node | { queryPath?: string };
    /** The reply must hold the fields that the client's protos lack. */
    whole?: boolean;
    /** Throws for a reply that counts as a failed attempt. */
    check?: (reply: unknown) => void;
    attempt?: Attempt;
}

/** Makes one attempt, and gives the reply as JSON or throws a `Failure`. */
export type Transport = (call: Call) => Promise<unknown>;

/** A transport's lower half, which gets the call's headers ready-made. */
export type Carrier = (call: Call, headers: Record<string, string>, signal: AbortSignal) => Promise<unknown>;

export interface HttpCall {
    method: (typeof ROUTES)[Method][0];
    path: string;
    query: Record<string, string>;
    body?: object;
}

export const collectionOf = (method: Method): string | undefined => ROUTES[method].at(1);

export function toHttp({ method, name, params = {}, body }: Call): HttpCall {
    const segments = [...name.split("/"), ...ROUTES[method].slice(1)];
    return {
        method: ROUTES[method][0],
        path: `/v2alpha1/${segments.map(encodeURIComponent).join("/")}${SUFFIXES[method] ?? ""}`,
        query: Object.fromEntries(Object.entries(params).map(([key, value]) => [key, String(value)])),
        body,
    };
}
