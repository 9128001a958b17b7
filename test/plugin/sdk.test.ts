import * as pulumi from "@pulumi/pulumi";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import * as sdk from "../../src/provider/pulumi/plugin/sdk";

test("the SDK's messages take the Struct that the plugin makes", () => {
    const bytes = new ConstructRequest().setInputs(sdk.Struct.fromJavaScript({ a: [1] })).serializeBinary();

    expect(ConstructRequest.deserializeBinary(bytes).getInputs().toJavaScript()).toEqual({ a: [1] });
});

test("the SDK makes an Output of an input that has a dependency, and of no other", async () => {
    const request = new ConstructRequest();
    const urns = ["urn:pulumi:test::app::gcp:compute:Disk::data"];
    request.getInputdependenciesMap().set("disk", new ConstructRequest.PropertyDependencies().setUrnsList(urns));

    const inputs = await sdk.deserializeInputs(
        sdk.Struct.fromJavaScript({ disk: "data", zone: "us-east5-b" }),
        request.getInputdependenciesMap(),
    );

    expect([pulumi.Output.isInstance(inputs.disk), inputs.zone]).toEqual([true, "us-east5-b"]);
});

test("the SDK has stand-ins for a program's hooks, and a way to ask for the engine's features", async () => {
    const hooks = sdk.hookBindingFromProto(new ConstructRequest.ResourceHooksBinding().setAfterCreateList(["notify"]));

    expect(hooks.afterCreate).toMatchObject([{ name: "notify" }]);
    await expect(sdk.awaitFeatureSupport()).resolves.toBeUndefined();
});
