import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DESTROY, UP } from "../support/e2e";
import { idsOf, openPython } from "./support";

const urn = (name) => `urn:pulumi:test::app::tpu:index:QueuedResource::${name}`;

const DECLARE = `
        def declare(name, id=None, node={}, zone="us-east5-b", **options):
            args = dict(zone=zone, queued_resource_id=id or name, node={**NODE, **node})
            return tpu.QueuedResource(name, pulumi.ResourceOptions(**options), **args)`;

test("from Python, each resource option means what it means in TypeScript", async () => {
    const { project, emulator, program } = await openPython();
    const round = (n) =>
        program(`${DECLARE}
        group = pulumi.ComponentResource("app:index:Group", "group", None, pulumi.ResourceOptions(protect=${n} == 1))
        declare("ignoring", node={"runtime_version": "r${n}"}, ignore_changes=["node.runtime_version"])
        declare("eager", node={"metadata": {"run_duration": ${n}}}, replace_on_changes=["node.metadata.run_duration"])
        forced = declare("forced", additional_secret_outputs=["create_time"])
        declare("labelled", node={"labels": {"peer": forced.nodes[0].id}})
        declare("networked", node={"network_config": {"network": forced.nodes[0].id.apply(lambda id: "n" + id)}})
        declare("child", parent=group, depends_on=[forced])
        if ${n} == 1:
            declare("retained", retain_on_delete=True)
        declare("with", deleted_with=forced)`);
    const stored = (suffix) => project.resources().find(({ urn }) => urn.endsWith(suffix));

    await round(1).ok(UP);
    expect([stored("Claim::child").protect, stored("Resource::child").protect]).toEqual([undefined, true]);
    expect(stored("Claim::child").dependencies).toEqual([urn("forced")]);
    expect([stored("Claim::labelled").dependencies, stored("Resource::labelled").dependencies]).toEqual([
        undefined,
        expect.arrayContaining([urn("forced")]),
    ]);
    expect(stored("Resource::child").inputs.__program.urn).toBe(stored("Resource::child").urn);
    expect(stored("Resource::forced").outputs.createTime).toHaveProperty("ciphertext");
    expect([stored("Claim::with").deletedWith, stored("Resource::with").deletedWith]).toEqual([
        undefined,
        urn("forced"),
    ]);

    await round(2).ok([...UP, "--replace", urn("forced")]);
    const again = idsOf(emulator.submissions().slice(8)).filter((id) => id !== "with");
    expect(again).toEqual(["eager", "forced", "networked"]);
    expect(emulator.queuedResources().map(({ state }) => state.state)).toEqual(Array(8).fill("ACTIVE"));

    await project.ok(DESTROY);
    expect(idsOf(emulator.queuedResources())).toEqual(["retained", "with"]);
});

test("a rename with an alias keeps the TPU, unless the engine is too old, which the plugin says", async () => {
    const { project, emulator, program } = await openPython();
    const isOld = Number((await project.ok(["version"])).stdout.split(".")[1]) < 220;
    await program(`${DECLARE}
        declare("old", "q")`).ok(UP);

    const { output } = await program(`${DECLARE}
        group = pulumi.ComponentResource("app:index:Group", "group")
        declare("new", "q", parent=group, aliases=[pulumi.Alias(name="old", parent=None)])`).run(["preview"]);

    expect([output.includes("This Pulumi is too old"), output.includes("to delete")]).toEqual([isOld, isOld]);
    expect(emulator.submissions()).toHaveLength(1);
});

test("the manual's pattern for one TPU destroys it and its claim, and no other TPU", async () => {
    const { project, emulator, program } = await openPython();
    const guide = readFileSync(join(__dirname, "../../docs/guides/team.md"), "utf8");
    const [, pattern] = /pulumi destroy --target '(.*)'/.exec(guide);
    await program(`${DECLARE}
        declare("tpu")
        declare("my-tpu")`).ok(UP);

    await project.ok([...DESTROY, "--target", pattern, "--target-dependents"]);

    expect(idsOf(emulator.queuedResources())).toEqual(["my-tpu"]);
    expect(project.resources().filter(({ urn }) => urn.endsWith("::tpu"))).toEqual([]);
});
