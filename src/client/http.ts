import { PassThroughClient } from "google-auth-library";
import { toHttp } from "./calls";
import type { Transport } from "./calls";
import { CALL_TIMEOUT_MS, isPlainText } from "./endpoint";
import type { Endpoint } from "./endpoint";
import { failureOf } from "./failure";
import { codeOf, isCodeName } from "./status";

export interface HttpReply {
    status: number;
    body: unknown;
}

/** Only Google's own error body is believed: a proxy's bare 404 or login page does not say that a request is gone. */
export function fromHttp({ status, body }: HttpReply): unknown {
    if (status < 300 && typeof body === "object" && body) return body;
    const error = (body as { error?: { status?: string; message?: string } } | null | undefined)?.error;
    if (isCodeName(error?.status)) throw failureOf({ code: codeOf(error.status), message: error.message ?? "" });
    throw failureOf({ code: codeOf("UNAVAILABLE"), message: `HTTP ${status}, with no answer from the TPU API` });
}

/** JSON over HTTP, for what the client's protos cannot carry. */
export function httpTransport(endpoint: Endpoint): Transport {
    const http = new PassThroughClient();
    return async (call) => {
        const { method, path, query, body } = toHttp(call);
        const reply = await http
            .request<unknown>({
                method,
                url: endpoint.url.origin + path,
                params: query,
                data: body,
                headers: await endpoint.headers(),
                timeout: CALL_TIMEOUT_MS,
                noProxy: isPlainText(endpoint) ? [endpoint.url.hostname] : [],
                validateStatus: () => true,
            })
            .catch((error: Error) => {
                throw failureOf({ code: codeOf("UNAVAILABLE"), message: error.message });
            });
        return fromHttp({ status: reply.status, body: reply.data });
    };
}
