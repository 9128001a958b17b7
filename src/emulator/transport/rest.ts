/** The JSON API of v2 and v2alpha1, apart from any socket. */
import { camelCase, inV2, isObject, JsonObject, snakeCase } from "../api/json";
import { bodyTooLarge, LIMITS } from "../api/limits";
import { REPLY, Version } from "../api/messages";
import { malformed, Refusal, statusOf } from "../api/refusal";
import { Method, METHODS } from "../methods";
import { Incoming } from "../methods/context";
import { Service } from "../service";
import { computeProject } from "./compute";
import { RecordedHeaders } from "./headers";

export interface HttpRequest {
    method: string;
    path: string;
    query: Iterable<[string, string]>;
    text: string;
    headers?: RecordedHeaders;
    callerLeft?: () => boolean;
}

export interface HttpReply {
    status: number;
    text: string;
}

/** By gRPC code. */
const HTTP_ERRORS: [number, string][] = [
    [500, "UNKNOWN"],
    [499, "CANCELLED"],
    [500, "UNKNOWN"],
    [400, "INVALID_ARGUMENT"],
    [504, "DEADLINE_EXCEEDED"],
    [404, "NOT_FOUND"],
    [409, "ALREADY_EXISTS"],
    [403, "PERMISSION_DENIED"],
    [429, "RESOURCE_EXHAUSTED"],
    [400, "FAILED_PRECONDITION"],
    [409, "ABORTED"],
    [400, "OUT_OF_RANGE"],
    [501, "UNIMPLEMENTED"],
    [500, "INTERNAL"],
    [503, "UNAVAILABLE"],
    [500, "DATA_LOSS"],
    [401, "UNAUTHENTICATED"],
];

const PATH = /^\/(v2|v2alpha1)\/projects\/([^/]+)\/locations\/([^/]+)\/(\w+)(?:\/([^/:]+))?(:\w+)?$/;
const COMPUTE_PATH = /^\/compute\/(?:v1|beta|alpha)\/projects\/([^/]+)$/;
const ROUTES = new Map([...METHODS.values()].map((method) => [method.route, method]));

/** Parameters that every Google API takes. */
const SYSTEM_PARAMETER = /^(\$.*|alt|prettyPrint|fields|key|accessToken|quotaUser)$/;

function decode(segment: string): string {
    try {
        return decodeURIComponent(segment);
    } catch {
        throw malformed(`Malformed percent-encoding in '${segment}'`);
    }
}

function readQuery(method: Method, query: HttpRequest["query"]): Partial<Incoming> {
    const result: JsonObject = {};
    const updateMask: string[] = [];
    for (const [key, value] of query) {
        const name = camelCase(key);
        if (SYSTEM_PARAMETER.test(name)) continue;
        if (!method.query.includes(name)) {
            throw malformed(
                `Invalid JSON payload received. Unknown name "${key}": Cannot bind query parameter. ` +
                    `Field '${key}' could not be found in request message.`,
            );
        }
        const invalid = (type: string): Refusal =>
            malformed(`Invalid value at '${snakeCase(key)}' (${type}), "${value}"`);
        if (name === "force") {
            if (!/^(true|false)$/i.test(value)) throw invalid("TYPE_BOOL");
            result.force = value.toLowerCase() === "true";
        } else if (name === "pageSize") {
            if (!/^-?\d+$/.test(value)) throw invalid("TYPE_INT32");
            result.pageSize = Number(value);
        } else if (name === "updateMask") {
            updateMask.push(...value.split(",").filter(Boolean).map(snakeCase));
            result.updateMask = updateMask;
        } else result[name] = value;
    }
    return result;
}

function readBody(text: string): unknown {
    if (Buffer.byteLength(text) > LIMITS.bodyBytes) throw bodyTooLarge();
    try {
        return text ? JSON.parse(text) : undefined;
    } catch {
        throw malformed("Invalid JSON payload received. Unexpected token.");
    }
}

function route(request: HttpRequest): [Method, Incoming] {
    const [, version, project = "", zone = "", collection, id, verb = ""] = PATH.exec(request.path) ?? [];
    const method = ROUTES.get(`${request.method.toUpperCase()} ${collection}${id ? "/*" : ""}${verb}`);
    if (!method)
        throw new Refusal({ code: 5, message: `The emulator does not serve ${request.method} ${request.path}` });
    const parent = `projects/${decode(project)}/locations/${decode(zone)}`;
    const call: Incoming = {
        method: method.name,
        name: id ? `${parent}/${collection}/${decode(id)}` : parent,
        transport: "rest",
        version: version as Version,
        ...request.headers,
        body: readBody(request.text),
        ...readQuery(method, request.query),
    };
    return [method, call];
}

function replyInV2(reply: object): JsonObject {
    const result = inV2(REPLY, reply);
    const { response } = result;
    if (!isObject(response)) return result;
    const type = String(response["@type"]).replace(".v2alpha1.", ".v2.");
    return { ...result, response: { ...inV2(REPLY, response), "@type": type } };
}

export function errorReply(error: unknown): HttpReply {
    const { code, message, details } = statusOf(error);
    const [status, name] = HTTP_ERRORS[code] ?? [500, "UNKNOWN"];
    return { status, text: JSON.stringify({ error: { code: status, message, status: name, details } }) };
}

export async function answer(service: Service, request: HttpRequest): Promise<HttpReply> {
    try {
        const project = request.method.toUpperCase() === "GET" && COMPUTE_PATH.exec(request.path)?.[1];
        if (project) return { status: 200, text: JSON.stringify(computeProject(service.world, decode(project))) };
        const [method, call] = route(request);
        const reply = await service.handle(method, call, request.callerLeft);
        return { status: 200, text: JSON.stringify(call.version === "v2" ? replyInV2(reply) : reply) };
    } catch (error) {
        return errorReply(error);
    }
}
