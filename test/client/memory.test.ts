// The built client, in a process of its own.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { startEmulator } from "../../src/emulator";
import { INSTANT, nameOf } from "./support";

let emulator;
beforeEach(async () => {
    emulator = await startEmulator({ recordCalls: false, timings: { ...INSTANT, queuedMs: 0, provisioningMs: 0 } });
});
afterEach(() => emulator.close());

async function runNode(...args) {
    const env = { ...process.env, TPU_EMULATOR_HOST: emulator.host };
    return JSON.parse((await promisify(execFile)(process.execPath, args, { env, cwd: __dirname })).stdout);
}

// Any one reply is 64 MB, and the client holds on to three.
test("256 slices with a 250 kB script are created and relabelled in a heap of 64 MB", async () => {
    expect(await runNode("--max-old-space-size=64", "large.js")).toMatchObject({ echoed: 256, relabelled: 256 });
}, 180_000);

test("whole reads and lists do not load gRPC", async () => {
    const script = `
        const load = (name) => require("../../dist/client/" + name);
        const config = load("config").readConfig();
        const api = new (load("api").TpuApi)(load("transport").transportTo(load("endpoint").endpointFor({}, config)), config);
        const name = "${nameOf("q")}", location = load("names").locationOf(name);
        Promise.all([api.getRequest(name, { whole: true }), api.listRequests(location), api.pollNodes(location, ["a", "b"])])
            .then(() => console.log(JSON.stringify(Object.keys(require.cache).filter((path) => /grpc-js|google-gax/.test(path)))));`;

    expect(await runNode("-e", script)).toEqual([]);
});
