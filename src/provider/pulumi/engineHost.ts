/** The provider's host in a real run: Google on one side, and on the other the engine that started this process. */
import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, credentials } from "@grpc/grpc-js";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import { toHttp } from "../../client/calls";
import { readConfig } from "../../client/config";
import { connect } from "../../client/connect";
import { endpointFor } from "../../client/endpoint";
import type { Host } from "../actions/context";

const WATCH_MS = 500;
const LOG_TIMEOUT_MS = 10_000;

/** The process outlives `kill -9` of the engine. Nothing would record what it did, and a new run may be at work. */
function exitIfOrphaned(engineAddress: string): Promise<void> {
    const { hostname, port } = new URL(`http://${engineAddress}`);
    return new Promise((resolve) => {
        const socket = connectTcp(Number(port), hostname, () => socket.destroy());
        socket.on("error", ({ code }: NodeJS.ErrnoException) => code === "ECONNREFUSED" && process.exit(1));
        socket.on("close", () => resolve());
    });
}

export function engineHost(engineAddress: string): Host {
    const engine = new Client(engineAddress, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    const config = readConfig();
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    let delivered = Promise.resolve();

    setInterval(() => {
        void exitIfOrphaned(engineAddress);
        if (existsSync(config.stopFile ?? "")) stop.abort();
    }, WATCH_MS).unref();

    return {
        config,
        connect(identity) {
            const transport = connect(endpointFor(identity, config));
            return async (call) => {
                if (toHttp(call).method !== "GET") await exitIfOrphaned(engineAddress);
                return transport(call);
            };
        },
        // What a dynamic provider prints, or logs through the SDK, does not reach its resource's row.
        log(urn, level, text) {
            const request = new LogRequest()
                .setUrn(urn)
                .setMessage(text)
                .setEphemeral(level === "status");
            const bytes = request
                .setSeverity(level === "warning" ? LogSeverity.WARNING : LogSeverity.INFO)
                .serializeBinary();
            const send = (done: () => void): unknown =>
                engine.makeUnaryRequest(
                    "/pulumirpc.Engine/Log",
                    () => Buffer.from(bytes),
                    String,
                    request,
                    { deadline: Date.now() + LOG_TIMEOUT_MS },
                    () => done(),
                );
            delivered = delivered.then(() => new Promise<void>(send));
        },
        flush: () => delivered,
        sleep: (ms) => sleep(ms, undefined, { signal: stop.signal }).catch(() => undefined),
        stopRequested: () => stop.signal.aborted,
    };
}
