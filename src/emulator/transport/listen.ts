import { ServerCredentials } from "@grpc/grpc-js";
import { once } from "node:events";
import { AddressInfo, createServer, Socket } from "node:net";
import { Service } from "../service";
import { Emulator } from "../types";
import { grpcServer } from "./grpc";
import { httpServer } from "./http";

/** HTTP/2, and so gRPC, opens with this; no HTTP/1 verb does. */
const PREFACE = "PRI";

/** Serves gRPC and REST on one loopback port, telling them apart by a connection's first bytes. */
export async function listen(service: Service): Promise<Pick<Emulator, "host" | "close">> {
    const grpc = grpcServer(service);
    const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());
    const http = httpServer(service);
    const sockets = new Set<Socket>();

    const handOver = (socket: Socket): void => {
        const start = socket.read(PREFACE.length) as Buffer | null;
        if (!start) return void socket.once("readable", () => handOver(socket));
        if (start.length < PREFACE.length) return void socket.destroy();
        socket.unshift(start);
        if (start.toString() === PREFACE) injector.injectConnection(socket);
        else http.emit("connection", socket);
    };
    const server = createServer({ noDelay: true }, (socket) => {
        sockets.add(socket);
        socket.on("close", () => sockets.delete(socket));
        socket.on("error", () => socket.destroy());
        handOver(socket);
    });
    const stopGrpc = (): void => {
        injector.destroy();
        grpc.forceShutdown();
    };

    try {
        await once(server.listen(service.world.settings.port, "127.0.0.1"), "listening");
    } catch (error) {
        stopGrpc();
        throw error;
    }
    return {
        host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
        close: () =>
            new Promise((resolve) => {
                server.close(() => resolve());
                stopGrpc();
                for (const socket of sockets) socket.destroy();
            }),
    };
}
