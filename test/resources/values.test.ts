// Any JavaScript value is sent whole or refused by its path: the constructor and the provider's check, under mocks.
import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import * as pulumi from "@pulumi/pulumi";
import * as tpu from "../../src";
import { argsSchema, argumentsOf, faultsOf, formatFault } from "../../src/schema/schema";
import { asProviderSees, checkFaults } from "../../src/testing/inputs";
import { NODE } from "../support/simulation";

let seen;

beforeEach(() =>
    pulumi.runtime.setMocks({
        newResource: ({ type, inputs }) => {
            if (type.endsWith("QueuedResource")) seen = asProviderSees(inputs);
            return { id: "an-id", state: inputs };
        },
        call: () => ({}),
    }),
);

async function declare(args) {
    const { urn } = new tpu.QueuedResource("train", {
        project: "demo-project",
        zone: "us-east5-b",
        node: NODE,
        ...args,
    });
    await new Promise((resolve) => urn.apply(resolve));
    return faultsOf(argsSchema, argumentsOf(seen)).map(formatFault);
}

const WAYS = {
    "as it is": (value) => value,
    "in a promise": (value) => Promise.resolve(value),
    "in an apply": (value) => pulumi.output(1).apply(() => value),
    "in a secret's apply": (value) => pulumi.secret(1).apply(() => value),
};

class Labels {
    team = "ml";
    method() {}
}
class WithGetter {
    own = "a";
    get team() {
        return "ml";
    }
}
class Private {
    #team = "ml";
    team() {
        return this.#team;
    }
}

function cycle() {
    const labels = {};
    return Object.assign(labels, { self: labels });
}

const shared = { network: "n" };
const bytes = () => new TextEncoder().encode("<é>");

describe.each(Object.entries(WAYS))("%s", (_, wrap) => {
    test.each([
        ["a Buffer", "description", () => Buffer.from("é😀\r\n\0"), "é😀\r\n\0"],
        ["a Buffer with a byte order mark", "description", () => Buffer.from("\uFEFF#!"), "#!"],
        ["part of a Uint8Array", "description", () => bytes().subarray(1, 3), "é"],
        ["an ArrayBuffer", "description", () => bytes().buffer, "<é>"],
        ["a DataView", "description", () => new DataView(bytes().buffer, 1, 2), "é"],
        ["a URL", "description", () => new URL("gs://bucket/a.sh"), "gs://bucket/a.sh"],
        ["a boxed string", "description", () => Object("text"), "text"],
        ["a resource", "description", () => new pulumi.CustomResource("a:b:C", "c"), "an-id"],
        ["a Set", "tags", () => new Set(["a", pulumi.output("b")]), ["a", "b"]],
        ["a Map", "labels", () => new Map([["n", 1n]]), { n: "1" }],
        ["an instance", "labels", () => new Labels(), { team: "ml" }],
        ["an object with no prototype", "labels", () => Object.assign(Object.create(null), { a: "b" }), { a: "b" }],
        ["a key of Object.prototype", "labels", () => ({ constructor: "a" }), { constructor: "a" }],
        ["an empty object", "labels", () => ({}), {}],
        ["one object twice", "networkConfigs", () => [shared, shared], [{ network: "n" }, { network: "n" }]],
    ])("%s is sent whole", async (_, key, make, want) => {
        expect(await declare({ node: { ...NODE, [key]: wrap(make()) } })).toEqual([]);
        expect(seen.node[key]).toEqual(want);
    });

    test.each([
        ["gzip", "metadata", () => ({ data: gzipSync("x") }), /^node.metadata.data: .*not UTF-8.*base64/],
        ["a Float32Array", "description", () => new Float32Array(1), /^node.description: is a typed array/],
        ["a lone surrogate", "tags", () => ["😀".slice(0, 1)], /^node.tags\[0\]: holds half of a Unicode/],
        ["a lone surrogate in a key", "labels", () => ({ "\uD83D": "a" }), /^node.labels: holds half/],
        ["a function", "description", () => () => "a", /^node.description: is a function/],
        ["a symbol", "description", () => Symbol("a"), /^node.description: is a function or a symbol/],
        ["an asset", "metadata", () => ({ a: new pulumi.asset.StringAsset("a") }), /^node.metadata.a: is an asset/],
        ["an archive", "description", () => new pulumi.asset.AssetArchive({}), /^node.description: is an asset/],
        [
            "a component",
            "networkConfig",
            () => new pulumi.ComponentResource("a:b:C", "c"),
            /^node.networkConfig: is a component/,
        ],
        ["a RegExp", "description", () => /a/, /^node.description: is an object whose contents/],
        ["an iterator", "tags", () => new Set(["a"]).values(), /^node.tags: is an object whose contents/],
        ["a getter", "labels", () => new WithGetter(), /^node.labels: is an object whose contents/],
        ["private fields", "labels", () => new Private(), /^node.labels: is an object whose contents/],
        ["inherited values", "labels", () => Object.create({ a: "b" }), /^node.labels: is an object whose contents/],
        ["a cycle", "labels", cycle, /^node.labels.self: contains itself/],
        ["__proto__", "metadata", () => JSON.parse('{"__proto__":"a"}'), /^node.metadata: has a key that cannot/],
        ["an object as a key", "metadata", () => new Map([[{}, "a"]]), /^node.metadata: has a key that cannot/],
        [
            "a repeated key",
            "metadata",
            () =>
                new Map([
                    [1, "a"],
                    ["1", "b"],
                ]),
            /^node.metadata: has a key that cannot/,
        ],
        ["a Set that was emptied", "tags", () => pulumi.output(new Set(["a"])), /^node.tags: is an empty object/],
    ])("%s is refused, once", async (_, key, make, want) => {
        expect(await declare({ node: { ...NODE, [key]: wrap(make()) } })).toEqual([expect.stringMatching(want)]);
    });
});

test("a promise of Node's own is awaited", async () => {
    await declare({ node: { ...NODE, metadata: { file: readFile(__filename) } } });

    expect(seen.node.metadata.file).toMatch(/^\/\/ Any JavaScript value/);
});

test("very deep nesting is refused", async () => {
    const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], []);

    expect((await declare({ node: { ...NODE, tags: deep } })).join()).toContain("nested too deeply");
});

test("the provider's check gives the reason, for a secret and for an account too", async () => {
    const metadata = { data: pulumi.secret(1).apply(() => gzipSync("x")) };
    await declare({ node: { ...NODE, metadata }, impersonateServiceAccount: () => "a@b.c" });

    const refusal = (await checkFaults("queuedResource", seen)).join();

    expect(refusal).toContain("node.metadata.data: holds bytes that are not UTF-8 text.");
    expect(refusal).toContain("impersonateServiceAccount: is a function");
});

test.each([
    ["an Output", () => pulumi.output({ node: NODE })],
    ["a promise", () => Promise.resolve({ node: NODE })],
    ["a list", () => [{ node: NODE }]],
    ["a function", () => () => ({ node: NODE })],
])("arguments that are %s are refused", (_, make) => {
    expect(() => new tpu.QueuedResource("train", make())).toThrow("The arguments must be a plain object");
});
