// A new release of Google's client that adds a writable field fails here, until the field has a schema and a rule.
import { protobuf } from "google-gax";
import { messageType } from "../../src/client/protos";
import { NODE_RULES, REQUEST_RULES, ruleFor } from "../../src/schema/fields";
import { argsSchema, faultsOf } from "../../src/schema/schema";
import { argumentPaths } from "../support/schemaPaths";

/** Not marked as output only, but set by the service or by the URL. */
const NOT_WRITABLE = ["name", "tpu.nodeSpec.0.node.name", "tpu.nodeSpec.0.node.health"];

function writableFields(type, path = []) {
    return type.fieldsArray.flatMap((field) => {
        const here = [...path, field.name];
        if (field.options?.["(google.api.field_behavior)"] === "OUTPUT_ONLY" || NOT_WRITABLE.includes(here.join(".")))
            return [];
        const inner = field.resolve().resolvedType;
        const isLeaf =
            !(inner instanceof protobuf.Type) ||
            inner.fieldsArray.length === 0 ||
            inner.fullName.startsWith(".google.protobuf.");
        return isLeaf ? [here] : writableFields(inner, field.repeated ? [...here, 0] : here);
    });
}

const fields = writableFields(messageType("QueuedResource"));
const hasRule = (path) => {
    const field = ruleFor(path).field.join(".");
    const [, nodeField] = /(?:^|\.)node\.(.*)/.exec(field) ?? [];
    return nodeField
        ? nodeField in NODE_RULES
        : field.replace(/^(tpu\.nodeSpec|zones|fallbacks)\.0\./, "") in REQUEST_RULES;
};

test("the walk finds the request's fields", () => {
    expect(fields.map((path) => path.join("."))).toEqual(
        expect.arrayContaining([
            "spot",
            "queueingPolicy.validInterval.endTime",
            "tpu.nodeSpec.0.node.dataDisks.0.mode",
        ]),
    );
});

test.each(fields.map((path) => [path.join("."), path]))("%s has a schema entry and a rule for a change", (_, path) => {
    const args = path.reduceRight((value, key) => (key === 0 ? [value] : { [key]: value }), "x");

    expect(faultsOf(argsSchema, args).filter(({ message }) => /not an argument|set by Google/.test(message))).toEqual(
        [],
    );
    expect(hasRule(path)).toBe(true);
});

test("every argument has a rule, those that the protos lack included", () => {
    expect(argumentPaths().filter((path) => !hasRule(path))).toEqual([]);
    expect(argumentPaths()).toContainEqual(["node", "bootDiskConfig", "diskSizeGb"]);
});
