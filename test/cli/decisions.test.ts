import { objections } from "../../src/cli/keep/edits";
import { targetsFor } from "../../src/cli/keep/graph";
import { backOffMs, outlookOf } from "../../src/cli/keep/outlook";
import { reveal } from "../../src/cli/keep/secrets";
import { formatStatus } from "../../src/client/failure";
import { errors } from "../../src/emulator";
import { UNKNOWN } from "../../src/schema/contract";
import { died, NEXT_UP_REPLACES, stillWaiting } from "../../src/provider/rules/messages";
import { claim, other, tpu, urn } from "./support";

const A = tpu("a").urn;
const urnsOf = (resources) => resources.map(({ urn }) => urn);
const seen = (state) => ({
    name: "projects/p/locations/z/queuedResources/a",
    request: { state: { state } },
    nodes: [],
});
const failed = (...statuses) => `${statuses.map(formatStatus).join("\n")}\n${NEXT_UP_REPLACES}`;

test.each([
    { when: "capacity", reason: failed(errors.stockOut()), want: "passing" },
    { when: "an internal error", reason: failed(errors.internal()), want: "passing" },
    { when: "an outage", reason: failed(errors.unavailable()), want: "passing" },
    { when: "a rate limit", reason: failed(errors.rateLimit()), want: "passing" },
    { when: "quota in use", reason: failed(errors.quota()), want: "passing" },
    { when: "a quota of zero", reason: failed(errors.regionQuota()), want: "lasting" },
    { when: "a full reservation", reason: failed(errors.reservation()), want: "doubtful" },
    { when: "an expiry", reason: failed({ code: 9, message: "It has expired." }), want: "passing" },
    { when: "a bad request", reason: failed(errors.badType("v9")), want: "lasting" },
    { when: "a denial", reason: failed(errors.permission()), want: "lasting" },
    { when: "a lapsed login", reason: failed(errors.unauthenticated()), want: "lasting" },
    { when: "a race with one barred zone", reason: failed(errors.zoneBarred(), errors.stockOut()), want: "passing" },
    { when: "a timeout", reason: stillWaiting(seen("ACCEPTED"), "1d"), want: "passing" },
    { when: "a preemption", reason: died(seen("SUSPENDED"), String).message + NEXT_UP_REPLACES, want: "passing" },
    { when: "a delete by hand", reason: died(seen("DELETING"), String).message, want: "passing" },
    { when: "protection", reason: "it is currently marked for protection", want: "lasting" },
    { when: "a command's failure", reason: "exit status 1", want: "doubtful" },
])("a heal that fails of $when is $want", ({ reason, want }) => {
    expect(outlookOf([reason, "update failed"])).toBe(want);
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
            want: ["b is a TPU that has not died, and would be replaced."],
        },
        {
            when: "a provider was edited",
            change: step(other("gcp"), "update"),
            want: ["gcp is no dependent, and would be changed."],
        },
    ])("when $when", ({ change, want }) => {
        const resources = [a, b, setup];
        const steps = [...resources.filter(({ urn }) => urn !== change.urn).map((it) => step(it, "same")), change];
        expect(objections({ resources, targets: urnsOf(resources), lost: [A] }, steps)).toEqual(want);
    });
});

test("a state's secrets are unwrapped, and masked along with metadata", () => {
    const token = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", plaintext: '["hunter2"]' };
    const { resources, mask } = reveal([
        other("key", { outputs: { token } }),
        tpu("a", { outputs: { node: { metadata: { script: "export KEY=1" } } } }),
    ]);
    expect(resources[0].outputs).toEqual({ token: ["hunter2"] });
    expect(mask("hunter2, export KEY=1, rest")).toBe("[secret], [secret], rest");
});
