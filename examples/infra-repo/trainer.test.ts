import * as assert from "node:assert/strict";
import { before, test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { withTpuMocks } from "pulumi-tpu/testing";
import { Trainer } from "./trainer";

const valueOf = <T>(output: pulumi.Output<T>) => new Promise<T>((resolve) => void output.apply(resolve));

before(async () => {
    await pulumi.runtime.setMocks(withTpuMocks());
    pulumi.runtime.setAllConfig({ "gcp:defaultLabels": JSON.stringify({ team: "research" }) });
});

test("the chips of all slices count", async () => {
    const { tpu } = new Trainer("large", { acceleratorType: "v6e-64", slices: 2 });

    assert.equal(await valueOf(tpu.chips), 128);
});

test("no worker has a public address", async () => {
    const { tpu } = new Trainer("private", { acceleratorType: "v6e-16" });

    const addresses = (await valueOf(tpu.workers)).map((worker) => worker.externalIp);
    assert.deepEqual(addresses, [undefined, undefined, undefined, undefined]);
});

test("the TPU has the stack's labels and its own", async () => {
    const { tpu } = new Trainer("labelled", { acceleratorType: "v6e-8" });

    assert.deepEqual((await valueOf(tpu.node))?.labels, { team: "research", role: "trainer" });
});

test("too many slices are refused", () => {
    assert.throws(() => new Trainer("huge", { acceleratorType: "v6e-8", slices: 1000 }), /nodeCount: is over/);
});
