/** The provider's uses of what the Pulumi SDK keeps private. A test fails when the SDK changes any of them. */
import { Client, credentials } from "@grpc/grpc-js";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import type { Host } from "../context";

const LOG_TIMEOUT_MS = 10_000;

/** The SDK tells a dynamic provider nothing of the engine, whose address is the last argument of its process. */
export const engineAddress = (): string => process.argv.at(-1) ?? "";

/** What a dynamic provider prints, or logs through the SDK, does not reach its resource's row. The engine's own call does. */
export function engineLog(address: string): Pick<Host, "log" | "flush"> {
    const engine = new Client(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    let delivered = Promise.resolve();
    return {
        log(urn, level, text) {
            const request = new LogRequest().setUrn(urn).setMessage(text);
            request
                .setEphemeral(level === "status")
                .setSeverity(level === "warning" ? LogSeverity.WARNING : LogSeverity.INFO);
            const serialize = (): Buffer => Buffer.from(request.serializeBinary());
            const send = (done: () => void): unknown =>
                engine.makeUnaryRequest(
                    "/pulumirpc.Engine/Log",
                    serialize,
                    String,
                    request,
                    { deadline: Date.now() + LOG_TIMEOUT_MS },
                    () => done(),
                );
            delivered = delivered.then(() => new Promise<void>(send));
        },
        flush: () => delivered,
    };
}
