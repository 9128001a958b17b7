import { objections } from "../../src/cli/keep/edits";
import { backOffMs, troubleOf } from "../../src/cli/keep/outlook";
import { unlink } from "../../src/cli/keep/state";
import { targetsFor } from "../../src/stack/graph";
import { UNKNOWN } from "../../src/schema/props";
import { claim, other, tpu, urn } from "../cli/support";

const A = tpu("a").urn;
const urnsOf = (resources) => resources.map(({ urn }) => urn);

test.each([
    { kinds: ["capacity"], want: "passing" },
    { kinds: ["locked"], want: "passing" },
    { kinds: ["zeroQuota"], want: "lasting" },
    { kinds: ["conflict"], want: "lasting" },
    { kinds: [undefined], want: "doubtful" },
    { kinds: [undefined, "preempted"], want: "passing" },
    { kinds: ["unavailable", "invalid"], want: "lasting" },
])("failures of the kinds $kinds are $want, whatever they say", ({ kinds, want }) => {
    expect(troubleOf(kinds.map((kind) => ({ kind, message: "code 3 (INVALID_ARGUMENT): no" }))).outlook).toBe(want);
});

test("what depended on a resource that is taken out of the state depends on what that needed", () => {
    const gone = other("gone", { dependencies: [A], parent: urn("root") });
    const links = { dependencies: [gone.urn], propertyDependencies: { host: [gone.urn] }, parent: gone.urn };
    expect(unlink([other("next", { ...links, deletedWith: gone.urn })], gone, true)).toEqual([
        other("next", { dependencies: [A], propertyDependencies: { host: [A] }, parent: urn("root") }),
    ]);
});

test("jitter takes up to half off a delay", () => {
    expect([backOffMs(2, 0), backOffMs(2, 1)]).toEqual([30_000, 60_000]);
});

test("the targets are the TPU, all that depends on it, and their claims", () => {
    const wanted = [
        claim("a"),
        tpu("a", { dependencies: [urn("network")] }),
        other("direct", { dependencies: [A] }),
        other("indirect", { propertyDependencies: { key: [urn("direct")], none: null } }),
        other("child", { parent: A }),
        other("provided", { provider: `${urn("direct")}::id` }),
        claim("b"),
        tpu("b", { deletedWith: A }),
    ];
    expect(targetsFor([other("network"), ...wanted, claim("c"), tpu("c")], [A])).toEqual(urnsOf(wanted));
});

describe("a heal's preview", () => {
    const follows = (key) => ({ propertyDependencies: { [key]: [A] } });
    const [a, b, setup] = [tpu("a"), tpu("b", follows("node")), other("setup", follows("host"))];
    const provider = (name) => ({ urn: urn(name), type: "pulumi:providers:gcp" });
    const step = ({ urn, type }, op, before = {}, after = before) => ({
        ...{ urn, type, op },
        old: { inputs: before },
        new: after && { inputs: after },
    });

    test.each([
        { when: "only hidden inputs differ", change: step(a, "replace", { __claim: 1 }, { __claim: 2 }), want: [] },
        { when: "an input is unknown", change: step(a, "replace", { node: {} }, { node: UNKNOWN }), want: [] },
        {
            when: "the dead TPU was edited",
            change: step(
                a,
                "replace",
                { node: { metadata: { k: "x" } } },
                { node: { metadata: { k: "y" } }, spot: true },
            ),
            want: ["a has been edited: node.metadata.k, spot."],
        },
        {
            when: "the dead TPU was removed",
            change: step(a, "delete", {}, null),
            want: ["a has been removed from the program, or renamed."],
        },
        { when: "a dependent follows the TPU", change: step(setup, "update", { host: 1 }, { host: 2 }), want: [] },
        {
            when: "a dependent gets a new automatic name",
            change: step(setup, "replace", { name: 1, __defaults: ["name"] }, { name: 2, __defaults: ["name"] }),
            want: [],
        },
        {
            when: "a dependent was edited",
            change: step(setup, "replace", { create: "a" }, { create: "b" }),
            want: ["setup has been edited: create."],
        },
        {
            when: "a live TPU follows in place",
            change: step(b, "update", { node: { labels: { k: 1 } } }, { node: { labels: { k: 2 } } }),
            want: [],
        },
        {
            when: "a live TPU would be replaced",
            change: step(b, "replace"),
            want: ["b is a TPU that has not died, and Pulumi would replace it."],
        },
        {
            when: "a provider was edited",
            change: step(provider("gcp"), "update", { region: "a" }, { region: "b" }),
            want: ["The provider gcp has been edited."],
        },
        { when: "a provider has a new secret token", change: step(provider("gcp"), "update"), want: [] },
        { when: "a configuration value is new", change: step(provider("default"), "update", {}, { k: 1 }), want: [] },
    ])("when $when", ({ change, want }) => {
        const resources = [a, b, setup];
        const steps = [...resources.filter(({ urn }) => urn !== change.urn).map((it) => step(it, "same")), change];
        expect(objections({ resources, targets: urnsOf(resources), lost: [A] }, steps)).toEqual(want);
    });
});
