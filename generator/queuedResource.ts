/** What is generated for `QueuedResource`. */
import { argsSchema, terms } from "../src/schema/argsSchema";
import type { Change } from "../src/schema/change";
import type { Path } from "../src/schema/fields";
import { outputSchema } from "../src/schema/outputSchema";
import { argumentTable, outputTable } from "./markdown";
import { fieldsIn, modelOf, objectIn } from "./model";
import type { Field, ObjectType } from "./model";
import { argsTypes, constant, dataTypes, properties } from "./typescript";

export const args = modelOf(
    argsSchema,
    "QueuedResourceArgs",
    "The names and defaults are those of Google's v2alpha1 JSON API. A replace deletes the old request first.",
);
export const outputs = modelOf(outputSchema, "RequestStatus", "A request and its nodes, as Google last showed them.");

const keysOf = (fields: Field[]): string[] => [...new Set(fields.map(({ key }) => key))];

function typeAt(...path: Path): ObjectType {
    const found = fieldsIn(args).find((placed) => placed.path.join() === path.join());
    const type = found && objectIn(found.field.type);
    if (!type) throw new Error(`${path.join(".")}: is no object.`);
    return type;
}

function ruleOf(path: Path, { change }: Field): [string, Change] {
    if (!change) throw new Error(`${path.join(".")}: is compared whole, so its fields must agree on \`change\`.`);
    return [path.join("."), change];
}

/** A node is compared field by field, down to its scalars, lists and maps. */
const nodeRules = fieldsIn(typeAt("node"))
    .filter(({ path, field }) => !path.includes(0) && field.type.kind !== "object")
    .map(({ path, field }) => ruleOf(path, field));

/** `ruleFor` looks inside `node`, `tpu` and the entries of `zones` and `fallbacks`. A change of such a list itself replaces. */
const requestRules = [args, typeAt("tpu", "nodeSpec"), typeAt("zones"), typeAt("fallbacks")]
    .flatMap(({ fields }) => fields)
    .filter(({ key }) => !["node", "tpu"].includes(key))
    .map((field): [string, Change] =>
        ["zones", "fallbacks"].includes(field.key) ? [field.key, "replace"] : ruleOf([field.key], field),
    );

const objectFields = fieldsIn(args)
    .map(({ field }) => field)
    .filter(({ type }) => ["object", "map"].includes(type.kind));

const outputTypeNames = [...new Set(outputs.fields.flatMap(({ type }) => objectIn(type)?.name ?? []))].sort();

export const files = {
    "src/schema/generated/fields.ts": [
        'import type { Change } from "../change";',
        constant(
            "What a change does, by path in a node.",
            "NODE_RULES",
            Object.fromEntries(nodeRules),
            "Record<string, Change>",
        ),
        constant(
            "The other arguments, with the fields of a node spec and of the entries of lists, which share their names.",
            "REQUEST_RULES",
            Object.fromEntries(requestRules),
            "Record<string, Change>",
        ),
        constant(
            "The request's own terms, which are sent beside `tpu` under the same keys.",
            "TERM_KEYS",
            Object.keys(terms),
        ),
        constant("The outputs that are read from Google.", "OUTPUT_KEYS", keysOf(outputs.fields)),
        constant("The top-level arguments.", "ARGUMENT_KEYS", keysOf(args.fields)),
        constant(
            "The keys, at any depth, that take an object or a map.",
            "OBJECT_KEYS",
            keysOf(objectFields),
            "string[]",
        ),
    ].join("\n\n"),
    "src/schema/generated/outputs.ts": dataTypes(outputs),
    "src/resources/generated/args.ts": argsTypes(args),
    "src/resources/generated/properties.ts": `import * as pulumi from "@pulumi/pulumi";
        import type { ${outputTypeNames.join(", ")} } from "../../schema/outputs";
        import { TpuResource } from "../base";
        import type { ${args.name} } from "./args";

        export abstract class QueuedResourceProperties extends TpuResource {\n${properties(outputs, args)}\n}`,
};

const isInNode = (path: Path): boolean => path[0] === "node" && path.length > 1;

export const tables = {
    request: argumentTable(args, (path) => !isInNode(path)),
    node: argumentTable(args, isInNode),
    outputs: outputTable(outputs),
};
