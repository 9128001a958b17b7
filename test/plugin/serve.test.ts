// The plugin's process, under an engine that implements nothing, and so counts as too old.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { credentials, Server, ServerCredentials } from "@grpc/grpc-js";
import { EngineService } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { Empty, Struct } from "../../src/provider/pulumi/plugin/sdk";

let close;
afterEach(() => close());

async function startPlugin({ isEmulated }) {
    const engine = new Server();
    engine.addService({ log: EngineService.log }, { log: (_, reply) => reply(null, new Empty()) });
    const port = await promisify(engine.bindAsync.bind(engine))("127.0.0.1:0", ServerCredentials.createInsecure());
    const address = `127.0.0.1:${port}`;
    const env = { ...process.env, ...(isEmulated && { TPU_EMULATOR_HOST: address }) };
    const plugin = spawn(process.execPath, [join(__dirname, "stubPlugin.js"), address], { cwd: tmpdir(), env });
    const [printed] = await once(plugin.stdout, "data");
    const client = new ResourceProviderClient(`127.0.0.1:${parseInt(printed)}`, credentials.createInsecure());
    close = () => [client.close(), plugin.kill(), engine.forceShutdown()];

    /** Gives the URN, or the error's text. */
    function construct(name) {
        const request = new ConstructRequest()
            .setType("tpu:index:Stub")
            .setName(name)
            .setMonitorendpoint(address)
            .setInputs(new Struct());
        return promisify(client.construct.bind(client))(request).then((reply) => reply.getUrn(), String);
    }
    return {
        construct,
        endSlow: () => plugin.stdin.write("go"),
        cancel: () => promisify(client.cancel.bind(client))(new Empty()),
    };
}

test("an engine on which a renamed TPU would be deleted is refused", async () => {
    const { construct } = await startPlugin({ isEmulated: false });

    expect(await construct("train")).toContain("This Pulumi is too old for the pulumi-tpu plugin");
});

test("a stray rejection fails its own Construct, and no open or later one", async () => {
    const { construct, endSlow } = await startPlugin({ isEmulated: true });
    const slow = construct("slow");

    expect(await construct("stray")).toContain("a stray rejection");
    endSlow();

    expect([await slow, await construct("later")]).toEqual(["slow", "later"]);
});

test("Cancel ends the open Constructs", async () => {
    const { construct, cancel } = await startPlugin({ isEmulated: true });
    const pending = construct("pending");
    await construct("other");

    await cancel();

    expect(await pending).toContain("The run stopped before it was finished.");
});
