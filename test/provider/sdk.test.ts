// Each private part of the Pulumi SDK that the provider relies on. A new SDK that changes one fails here.
import { readFileSync } from "node:fs";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { EngineService } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { engineLog } from "../../src/provider/pulumi/sdk";

test("the SDK's dynamic provider is started with the engine's address as its one argument", () => {
    const source = readFileSync(require.resolve("@pulumi/pulumi/cmd/dynamic-provider"), "utf8");

    expect(source).toMatch(/args\.length === 0\) \{\s+console\.error\("fatal: Missing <engine> address"\)/);
    expect(source).toContain("main(process.argv.slice(2))");
});

test("a log reaches the engine's Log call, in order, with its resource and level", async () => {
    const seen = [];
    const server = new Server();
    server.addService(EngineService, {
        log: ({ request }, reply) => (seen.push(request.toObject()), reply(new Error("ignored"))),
    });
    const port = await new Promise((resolve) =>
        server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, port) => resolve(port)),
    );
    const { log, flush } = engineLog(`127.0.0.1:${port}`);

    log("urn", "status", "first");
    log("urn", "warning", "second");
    await flush().finally(() => server.forceShutdown());

    expect(seen).toMatchObject([
        { urn: "urn", message: "first", ephemeral: true, severity: 1 },
        { urn: "urn", message: "second", ephemeral: false, severity: 2 },
    ]);
});
