// Each private part of the Pulumi SDK that a user's program relies on. A new SDK that changes one fails here.
import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { DROPPED_KEYS, engineAddress, isConfigSecret, isUnknown, parallelLimit } from "../../src/resources/sdk";

async function inputsSeenByMock(inputs) {
    let seen;
    const newResource = (resource) => ({ id: undefined, state: (seen = resource.inputs) });
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", true);
    await new Promise((resolve) => new pulumi.CustomResource("a:b:C", "c", inputs).urn.apply(resolve));
    return seen;
}

test("isConfigSecret tells a secret key from a plain one", () => {
    pulumi.runtime.setAllConfig({ "gcp:zone": "a", "gcp:project": "b" }, ["gcp:zone"]);

    expect(["gcp:zone", "gcp:project"].map(isConfigSecret)).toEqual([true, false]);
});

test("isUnknown knows what a mock gets for an unknown value", async () => {
    const seen = await inputsSeenByMock({ unknown: pulumi.output(pulumi.unknown), known: {} });

    expect([seen.unknown, seen.known].map(isUnknown)).toEqual([true, false]);
});

test("the SDK drops `id` and `urn` from inputs", async () => {
    const inputs = Object.fromEntries([...DROPPED_KEYS, "name"].map((key) => [key, "x"]));

    expect(await inputsSeenByMock(inputs)).toEqual({ name: "x" });
});

test.each([
    ["parallel", parallelLimit],
    ["engine", engineAddress],
])("the SDK's runner puts --%s into the variable that is read", (flag, read) => {
    const runner = readFileSync(require.resolve("@pulumi/pulumi/cmd/run"), "utf8");
    const [, variable] = new RegExp(`addToEnvIfDefined\\("(\\w+)", argv\\["${flag}"`).exec(runner);
    const environment = jest.replaceProperty(process, "env", { [variable]: "7" });

    expect(String(read())).toBe("7");
    environment.restore();
});

test("a program loads neither zod nor Google's client", async () => {
    for (const name of ["zod", "google-gax", "google-auth-library", "@google-cloud/tpu"]) {
        jest.doMock(name, () => {
            throw new Error(`${name} was loaded.`);
        });
    }

    await expect(import("../../src")).resolves.toHaveProperty("QueuedResource");
});
