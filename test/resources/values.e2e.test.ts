import { NODE, open, UP } from "../support/e2e";

test("on the real engine, a preview refuses gzip in a secret by its path, and a Set is sent whole", async () => {
    const { project, emulator } = await open();
    const program = (data) =>
        project.program(`
            const metadata = { data: pulumi.secret(1).apply(() => ${data}) };
            const node = { ...${JSON.stringify(NODE)}, metadata, tags: new Set(["a", "b"]) };
            new tpu.QueuedResource("train", { zone: "us-east5-b", node });`);

    await expect(program('require("node:zlib").gzipSync("x")').ok(["preview"])).rejects.toThrow(
        "node.metadata.data: holds bytes that are not UTF-8 text.",
    );
    await program('Buffer.from("é")').ok(UP);

    expect(emulator.nodes()).toMatchObject([{ metadata: { data: "é" }, tags: ["a", "b"] }]);
});
