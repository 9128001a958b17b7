import http from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { HttpsProxyAgent } from "https-proxy-agent";
import { toHttp } from "./calls";
import type { Call, Carrier } from "./calls";
import type { Headers } from "./credentials";
import { isPlainText, noAnswer, SILENCE_LIMIT_MS } from "./endpoint";
import type { Endpoint } from "./endpoint";
import { amended, failureOf } from "./failure";
import { parseJson } from "./json";
import { unlessAborted, within } from "./limits";
import { codeOf, isCodeName } from "./status";
import type { Status } from "./types";

/** A connection that has been idle for longer may have been dropped on the way, without a word. */
const IDLE_LIMIT_MS = 5000;
/** Even a reply that keeps coming must end. */
const REPLY_LIMIT_MS = 600_000;
/** With these, no connection was made. */
const UNSENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];

export interface HttpReply {
    status: number;
    body: unknown;
}

/** Only Google's own error body is believed: a proxy's bare 404 or login page does not say that a request is gone. */
export function fromHttp({ status, body }: HttpReply): unknown {
    if (status < 300 && typeof body === "object" && body) return body;
    const error = (body as { error?: Partial<Status> & { status?: string } } | null | undefined)?.error;
    if (isCodeName(error?.status)) throw failureOf({ ...error, code: codeOf(error.status) });
    if (status === 429) throw failureOf({ code: codeOf("RESOURCE_EXHAUSTED"), message: "HTTP 429, Too Many Requests" });
    const failure = failureOf({
        code: codeOf("UNAVAILABLE"),
        message: `HTTP ${status}, with no answer from the TPU API`,
    });
    throw amended(failure, { mayHaveApplied: status < 400 || status >= 500 });
}

/** A body that arrives in full and is not JSON, such as a proxy's page, counts as none. */
async function readBody(response: http.IncomingMessage): Promise<unknown> {
    const zipped = response.headers["content-encoding"] === "gzip";
    const stream = zipped ? pipeline(response, createGunzip(), () => undefined) : response;
    return parseJson(stream).catch((error: NodeJS.ErrnoException) => {
        if (error.code) throw error;
    });
}

/** JSON over HTTP, for large replies and for what the client's protos cannot carry. */
export function httpTransport(endpoint: Endpoint): Carrier {
    const { Agent, request } = isPlainText(endpoint) ? http : https;
    const pool = new Agent({ keepAlive: true, timeout: IDLE_LIMIT_MS });

    async function exchange(call: Call, given: Headers, signal: AbortSignal, onData: () => void): Promise<HttpReply> {
        const { method, path, query, body } = toHttp(call);
        const url = Object.assign(new URL(path, endpoint.url), { search: new URLSearchParams(query).toString() });
        const headers = {
            ...given,
            ...(body && { "content-type": "application/json" }),
            "accept-encoding": "gzip",
            // Google compresses only for a client that also names gzip here.
            "user-agent": "pulumi-tpu (gzip)",
        };
        const agent = endpoint.proxy ? new HttpsProxyAgent(endpoint.proxy, { signal }) : pool;
        const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
            request(url, { method, headers, agent, signal }, resolve)
                .on("error", reject)
                .end(body && JSON.stringify(body)),
        );
        const reading = readBody(response);
        response.on("data", onData);
        return { status: response.statusCode ?? 0, body: await reading };
    }

    return (call, headers, signal) =>
        within({ signal, deadlineMs: Date.now() + REPLY_LIMIT_MS }, async (limit, abort) => {
            const silence = setTimeout(abort, SILENCE_LIMIT_MS);
            const exchanging = exchange(call, headers, limit, () => silence.refresh());
            const reply = await unlessAborted(exchanging, limit)
                .catch(({ code = "", message }: NodeJS.ErrnoException) => {
                    const reason = limit.aborted ? "the call timed out" : message || code;
                    throw noAnswer(endpoint, reason, !UNSENT.includes(code));
                })
                .finally(() => clearTimeout(silence));
            return fromHttp(reply);
        });
}
