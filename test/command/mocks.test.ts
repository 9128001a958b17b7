import { spawnSync } from "node:child_process";
import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";
import { commandType, withTpuMocks } from "pulumi-tpu/testing";

const node = { acceleratorType: "v6e-16", runtimeVersion: "v2-alpha-tpuv6e" };
const valueOf = (output) => new Promise((resolve) => output.apply(resolve));

test("under mocks a Command starts or succeeds, and a mock sees its arguments with env as a secret", async () => {
    const newResource = jest.fn(({ name }) => ({ id: undefined, state: name === "bad" ? { state: "failed" } : {} }));
    await pulumi.runtime.setMocks(withTpuMocks({ newResource }));
    const train = new tpu.QueuedResource("train", { node });
    const commands = [
        new tpu.Command("job", { tpu: train, run: "exit 1", env: { A: "a" }, detach: true }),
        new tpu.Command("setup", { tpu: pulumi.output(train), copy: { [__filename]: "a" } }),
        new tpu.Command("bad", { tpu: train, run: "true" }),
    ];

    expect(await valueOf(pulumi.all(commands.map(({ state }) => state)))).toEqual(["started", "succeeded", "failed"]);
    const [job] = newResource.mock.calls.find(([{ name }]) => name === "job");
    expect(job).toMatchObject({ type: commandType, inputs: { run: "exit 1", env: { value: { A: "a" } } } });
});

test("under mocks a bad Command is refused as at preview", () => {
    const program = `
        const tpu = require("pulumi-tpu");
        require("@pulumi/pulumi").runtime.setMocks(require("pulumi-tpu/testing").withTpuMocks()).then(() => {
            const train = new tpu.QueuedResource("train", { node: ${JSON.stringify(node)} });
            new tpu.Command("job", { tpu: train, run: "true", workers: [4] });
        });`;
    const { stderr } = spawnSync(process.execPath, ["-e", program], { env: process.env, encoding: "utf8" });
    expect(stderr).toContain('Command "job": workers: there is no worker 4');
});
