import { createServer, IncomingMessage, Server, ServerResponse } from "node:http";
import { bodyTooLarge, LIMITS } from "../api/limits";
import { controlsOf } from "../controls";
import { Service } from "../service";
import { CONTROL_PATH, controlRoutes } from "./control-routes";
import { recordedHeaders } from "./headers";
import { answer, errorReply, HttpReply, HttpRequest } from "./rest";

function serve(
    reply: (request: HttpRequest) => Promise<HttpReply>,
    request: IncomingMessage,
    response: ServerResponse,
): void {
    const send = ({ status, text }: HttpReply): void => {
        response.writeHead(status, { "content-type": "application/json; charset=UTF-8" }).end(text);
    };
    const chunks: Buffer[] = [];
    let bytes = 0;
    // The rest of an oversized body is read and dropped: a client that is cut off while sending never sees the reason.
    request.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes <= LIMITS.bodyBytes) chunks.push(chunk);
        else if (!response.headersSent) send(errorReply(bodyTooLarge()));
    });
    request.on("end", () => {
        if (response.headersSent) return;
        // Not `URL`, which would resolve ids such as `..`.
        const [path = "", ...query] = (request.url ?? "").split("?");
        void reply({
            method: request.method ?? "",
            path,
            query: new URLSearchParams(query.join("?")),
            text: Buffer.concat(chunks).toString(),
            headers: recordedHeaders((name) => request.headers[name]?.toString()),
            callerLeft: () => !request.socket.writable,
        }).then(send);
    });
}

/** A server that never listens: it is handed its connections. */
export function httpServer(service: Service): Server {
    const control = controlRoutes(controlsOf(service));
    const reply = async (request: HttpRequest): Promise<HttpReply> =>
        request.path.startsWith(CONTROL_PATH) ? control(request) : answer(service, request);
    return createServer({ keepAliveTimeout: 0 }, (request, response) => serve(reply, request, response));
}
