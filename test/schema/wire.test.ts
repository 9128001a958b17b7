// Every field of the schema reaches Google. The cases come from the schema, so a new field needs no edit here.
import get from "lodash/get";
import merge from "lodash/merge";
import omit from "lodash/omit";
import set from "lodash/set";
import { fieldsIn, objectIn } from "../../generator/model";
import { args as model } from "../../generator/queuedResource";
import { CLAIM_LABEL, STACK_LABELS } from "../../src/schema/labels";
import { TERM_KEYS } from "../../src/schema/fields";
import { leafArguments } from "../support/schemaPaths";
import { NODE, Stack, tpu, useFakeClock } from "../support/simulation";

useFakeClock();

/** Each is in the API's own spelling, and is no default. */
const SAMPLES = {
    string: "sample",
    text: "sample",
    boolean: true,
    integer: 3,
    int64: "300",
    duration: "14400s",
    time: "2030-01-03T00:00:00Z",
    object: {},
};

function sampleOf(type) {
    if (type.kind === "list") return [sampleOf(type.item)];
    if (type.kind === "map") return { key: sampleOf(type.item) };
    return type.values?.[0] ?? SAMPLES[type.kind];
}

const valuesOf = ({ type, example }) => type.values ?? [example ?? sampleOf(type)];

/** The least program that sets a field: the field, and the required fields of each object on the way to it. */
function programWith(path, value) {
    const own = {};
    for (const { path: outer, field } of fieldsIn(model).filter((at) => at.path.every((key, i) => path[i] === key))) {
        const holder = field.type.kind === "list" ? [...outer, 0] : outer;
        const required = objectIn(field.type)?.fields.filter((inner) => inner.required && !objectIn(inner.type)) ?? [];
        for (const inner of required) set(own, [...holder, inner.key], valuesOf(inner)[0]);
    }
    set(own, path, value);
    const node =
        path.includes("acceleratorConfig") && path[0] !== "fallbacks" ? { runtimeVersion: NODE.runtimeVersion } : NODE;
    const slice = path[0] === "tpu" ? { node: undefined, tpu: { nodeSpec: [{ node }] } } : { node };
    const zone = path[0] === "zones" ? undefined : "us-east5-b";
    return tpu(merge({}, { project: "my-project", zone, spot: false, skipPreflight: true, ...slice }, own));
}

/** Where in a create the field belongs. */
function wirePath(path) {
    const inner = path.slice({ tpu: 3, zones: 2, fallbacks: 2 }[path[0]] ?? 0);
    if (["project", "zone", "queuedResourceId"].includes(inner[0])) return inner;
    if (TERM_KEYS.includes(inner[0])) return ["body", ...inner];
    return [
        "body",
        "tpu",
        "nodeSpec",
        0,
        ...inner.map((key) => (key === "multisliceParams" ? "multiNodeParams" : key)),
    ];
}

const steersProvider = ({ path, field }) =>
    field.change === "setting" && path.length === (path[0] === "fallbacks" ? 3 : 1) && !TERM_KEYS.includes(path[0]);

const cases = leafArguments()
    .filter((argument) => !steersProvider(argument))
    .flatMap(({ path, field }) => valuesOf(field).map((value) => ({ name: path.join("."), path, value })));

test("the walk reaches every corner of the schema", () => {
    expect(cases.map(({ name }) => name)).toEqual(
        expect.arrayContaining([
            "spot",
            "queueingPolicy.validInterval.endTime",
            "node.dataDisks.0.mode",
            "tpu.nodeSpec.0.parent",
            "zones.0.node.bootDiskConfig.customerEncryptionKey.kmsKeyName",
        ]),
    );
});

test.each(cases)("$name is sent as $value", async ({ path, value }) => {
    const stack = new Stack();

    const run = await stack.up({ train: programWith(path, value) });

    // The emulator may refuse a value, or a field that is newer than it is. What counts is that the value arrived.
    const isWanted = ({ queuedResourceId }) => queuedResourceId.endsWith("-f1") === (path[0] === "fallbacks");
    const create = stack.emulator.calls().find((call) => call.method === "CreateQueuedResource" && isWanted(call));
    expect(create ? "" : `Nothing was submitted. ${run.error}`).toBe("");
    const [, project, , zone] = create.name.split("/");
    const queuedResourceId = stack.emulator.submissions()[0]?.name.split("/").at(-1);
    const sent = get({ project, zone, queuedResourceId, body: create.body }, wirePath(path));
    // A short name may have become a full path, and the labels gain the library's own.
    const isFullPath = typeof value === "string" && sent?.endsWith(`/${value}`);
    const found = path.at(-1) === "labels" ? omit(sent, CLAIM_LABEL, ...STACK_LABELS) : sent;
    expect(isFullPath ? value : found).toEqual(value);
});
