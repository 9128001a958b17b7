import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { until } from "../support/project";
import { CLI } from "./support";

test.each([
    { args: ["keep", "--replace-unhealthy", "soon"], says: "--replace-unhealthy is not a duration" },
    { args: ["keep", "-s", "a", "--for", "7"], says: '--for 7 has no unit. Write "7s"' },
    { args: ["keep", "-s", "a", "--until", " "], says: "--until is empty" },
    { args: ["keep", "-s", "a"], says: "Could not run `pulumi`" },
    { args: ["import", "a", "--project", "p"], says: "Add --zone, or export GOOGLE_ZONE" },
])("$args is refused", ({ args, says }) => {
    const env = { TPU_EMULATOR_HOST: "127.0.0.1:1", PATH: __dirname };
    expect(spawnSync(process.execPath, [CLI, ...args], { env, encoding: "utf8" })).toMatchObject({
        status: 1,
        stdout: "",
        stderr: expect.stringContaining(says),
    });
});

test("emulator prints its address, grants a request, and ends on SIGTERM", async () => {
    const child = spawn(process.execPath, [CLI, "emulator", "--port", "0"]);
    const exit = once(child, "exit");
    let output = "";
    child.stdout.on("data", (data) => (output += data));
    try {
        const [, host] = await until(() => /TPU_EMULATOR_HOST=(127\.0\.0\.1:\d+)\n/.exec(output));
        const parent = "projects/p/locations/us-east5-b";
        const url = `http://${host}/v2/${parent}/queuedResources`;
        const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
        const body = JSON.stringify({ tpu: { nodeSpec: [{ parent, nodeId: "a", node }] } });
        expect((await fetch(`${url}?queuedResourceId=a`, { method: "POST", body })).status).toBe(200);
        await new Promise((resolve) => setTimeout(resolve, 2200));
        expect(await (await fetch(`${url}/a`)).json()).toMatchObject({ state: { state: "ACTIVE" } });
    } finally {
        child.kill("SIGTERM");
    }
    expect(await exit).toEqual([0, null]);
});
