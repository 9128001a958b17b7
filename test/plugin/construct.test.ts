// Options that engine 3.125 never sends, through the real constructors to Pulumi's mock of the engine.
import * as pulumi from "@pulumi/pulumi";
import { Alias } from "@pulumi/pulumi/proto/alias_pb";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { optionsOf } from "../../src/provider/pulumi/plugin/options";
import { Struct } from "../../src/provider/pulumi/plugin/sdk";
import { declareForPlugin } from "../../src/resources/base";
import { QueuedResource } from "../../src/resources/queuedResource";
import { PYTHON } from "../../src/schema/spelling";

const urn = (type, name) => `urn:pulumi:test::app::${type}::${name}`;
const STACK = urn("pulumi:pulumi:Stack", "app-test");
const GROUP = urn("app:index:Group", "group");
const OTHER = urn("tpu:index:QueuedResource", "other");
const spec = () => new Alias.Spec();

function withProvider(request, name) {
    request.getProvidersMap().set(name, `${urn(`pulumi:providers:${name}`, "own")}::id`);
    return request;
}

/** What the engine is asked to register: the claim, then the queued resource. */
async function registered(request) {
    const register = jest.spyOn(MockMonitor.prototype, "registerResource");
    const resource = new QueuedResource("train", {}, optionsOf(request, PYTHON));
    await new Promise((resolve) => resource.urn.apply(resolve));
    return register.mock.calls.map(([sent]) => sent.toObject());
}

beforeAll(async () => {
    declareForPlugin();
    await pulumi.runtime.setMocks(
        { newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) },
        "app",
        "test",
    );
    Object.assign(jest.requireActual("@pulumi/pulumi/runtime/state").getStore(), {
        supportsAliasSpecs: true,
        supportsReplaceWith: true,
    });
});
afterEach(() => jest.restoreAllMocks());

test("aliases reach the claim too, and replaceWith, a trigger and hooks only the queued resource", async () => {
    const request = new ConstructRequest()
        .setParent(GROUP)
        .setAliasesList([new Alias().setUrn(OTHER), new Alias().setSpec(spec().setName("old").setNoparent(true))])
        .setReplaceWithList([OTHER])
        .setReplacementTrigger(Struct.fromJavaScript({ trigger: 7 }).getFieldsMap().get("trigger"))
        .setResourceHooks(new ConstructRequest.ResourceHooksBinding().setAfterCreateList(["notify"]));

    expect(await registered(request)).toMatchObject([
        {
            type: "tpu:index:Claim",
            parent: GROUP,
            aliasesList: [{ urn: urn("tpu:index:Claim", "other") }, { spec: { name: "old", noparent: true } }],
            replaceWithList: [],
            hooks: undefined,
        },
        {
            type: "tpu:index:QueuedResource",
            parent: GROUP,
            aliasesList: [{ urn: OTHER }, { spec: { name: "old", noparent: true } }],
            replaceWithList: [OTHER],
            replacementTrigger: { numberValue: 7 },
            hooks: { afterCreateList: ["notify"] },
            deletebeforereplace: true,
        },
    ]);
});

test.each([
    { what: "deleteBeforeReplace: false", edit: (it) => it.setDeletebeforereplace(false), want: "cannot work" },
    { what: "a gcp provider", edit: (it) => withProvider(it, "gcp"), want: "`provider` takes only a `tpu.Provider`" },
    {
        what: "an alias of another type",
        edit: (it) => it.setAliasesList([new Alias().setSpec(spec().setType("gcp:tpu/v2Vm:V2Vm"))]),
        want: "An alias of another type",
    },
])("$what is refused, as in TypeScript", async ({ edit, want }) => {
    await expect(registered(edit(new ConstructRequest().setParent(STACK)))).rejects.toThrow(want);
});

test("a tpu provider serves the claim and the TPU", async () => {
    const sent = await registered(withProvider(new ConstructRequest(), "tpu"));

    const reference = `${urn("pulumi:providers:tpu", "own")}::id`;
    expect(sent.map(({ provider }) => provider)).toEqual([reference, reference]);
});

test("the claim is told of a parent's gcp provider, as in TypeScript", async () => {
    const register = jest.spyOn(MockMonitor.prototype, "registerResource");

    await registered(withProvider(new ConstructRequest().setParent(GROUP), "gcp"));

    expect(register.mock.calls[0][0].getObject().toJavaScript().__program.underGcpProvider).toBe(true);
});
