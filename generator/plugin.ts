/** Pulumi's package schema, from which `pulumi package add` generates an SDK. The plugin adds the version. */
import uniqBy from "lodash/uniqBy";
import upperFirst from "lodash/upperFirst";
import { TYPES } from "../src/schema/resourceTypes";
import * as command from "./command";
import { limitText } from "./model";
import type { ChangeTexts, Field, ObjectType, ScalarKind, Type } from "./model";
import * as queuedResource from "./queuedResource";
import { CHANGES } from "./typescript";

/** A type, or a property, as Pulumi's schema writes it. */
interface Spec {
    type?: string;
    [key: string]: unknown;
}

/** The field that a type belongs to. */
interface Place {
    key: string;
    /** The name of the object that has the field. */
    owner: string;
    changes?: ChangeTexts;
    /** Whether the field, or one beside it, is a secret. */
    isNearSecret: boolean;
}

const STRING = { type: "string" };
const INTEGER = { type: "integer" };
const ANY = { $ref: "pulumi.json#/Any" };

const types: Record<string, Spec> = {};

/** Enters a named type, and gives a reference to it. Each language adds its own suffix, such as `Args`. */
function named(name: string, spec: Spec): Spec {
    const token = `tpu:index:${name.replace(/Args$/, "")}`;
    types[token] ??= spec;
    return { $ref: `#/types/${token}` };
}

const secondsAndNanos = (): Spec =>
    named("SecondsAndNanos", {
        type: "object",
        description: "A length of time, or a moment as the time since 1970.",
        properties: {
            seconds: { oneOf: [INTEGER, STRING], description: "Whole seconds." },
            nanos: { ...INTEGER, description: "Nanoseconds on top." },
        },
        required: ["seconds"],
    });

const SCALARS: Record<ScalarKind, () => Spec> = {
    string: () => STRING,
    boolean: () => ({ type: "boolean" }),
    integer: () => INTEGER,
    // Pulumi's integers have 32 bits.
    int64: () => ({ oneOf: [{ type: "number" }, STRING] }),
    // Were it typed, Python's SDK would meet a list here with a traceback that prints all of the metadata.
    text: () => ANY,
    any: () => ANY,
    tpu: () => ({ $ref: `#/resources/${TYPES.plugin.queuedResource}` }),
    // Python's SDK cannot send a list that is one of several types.
    indexes: () => ANY,
    duration: () => ({ oneOf: [STRING, secondsAndNanos()] }),
    time: () => ({ oneOf: [STRING, secondsAndNanos()] }),
};

/** With the string beside it, a type checker accepts "active" as well as WaitFor.ACTIVE. */
function enumSpec(values: string[], { key, owner }: Place): Spec {
    const name = owner.replace(/Args$/, "") + upperFirst(key);
    return { ...STRING, oneOf: [STRING, named(name, { ...STRING, enum: values.map((value) => ({ value })) })] };
}

function objectSpec({ name, description, fields, shorthand }: ObjectType, { changes }: Place): Spec {
    const whole =
        fields.length > 0
            ? named(name, { type: "object", description, ...members(name, fields, { changes }) })
            : { type: "object", additionalProperties: STRING };
    return shorthand ? { oneOf: [{ type: shorthand }, whole] } : whole;
}

function specOf(type: Type, place: Place): Spec {
    switch (type.kind) {
        case "list":
            return { type: "array", items: specOf(type.item, place) };
        case "map":
            // Python's SDK would meet a list here with a traceback that prints the whole argument.
            return place.isNearSecret ? ANY : { type: "object", additionalProperties: specOf(type.item, place) };
        case "enum":
            return enumSpec(type.values, place);
        case "object":
            return objectSpec(type, place);
        default:
            return SCALARS[type.kind]();
    }
}

const NOTES: Partial<Record<Type["kind"], string>> = {
    duration: 'A length of time, such as "4h" or "1d2h30m".',
    time: 'RFC 3339 with an offset, such as "2030-12-14T09:00:00Z".',
};

/** What the schema says of a field. */
type Member = Pick<Field, "key" | "type" | "description"> & Partial<Field>;

function describe({ type, description, change, defaultText, default: value }: Member, changes?: ChangeTexts): string {
    const fallback = defaultText ?? (value === undefined ? undefined : `\`${JSON.stringify(value)}\``);
    return [
        description,
        NOTES[type.kind],
        type.kind === "enum" && `One of ${type.values.map((choice) => `"${choice}"`).join(", ")}.`,
        limitText(type),
        change && changes?.[change],
        fallback && `Default: ${fallback}.`,
    ]
        .filter(Boolean)
        .join(" ");
}

/** C# refuses a member that has the name of its class. */
const csharpName = (owner: string, key: string): object | undefined =>
    upperFirst(key) === owner.replace(/Args$/, "") ? { csharp: { name: `${upperFirst(key)}Name` } } : undefined;

/**
 * An SDK sends a `default` as if the user had typed it. Inside `node` that would override what a `zones` entry or a
 * fallback inherits, so only a resource's own scalars have one. The others' descriptions give it.
 *
 * No field is marked as `secret`. An SDK would wrap it whole, and so hide which of its values the user has made secret.
 * The constructor that the plugin runs makes these fields secret.
 */
function members(
    name: string,
    fields: Member[],
    { changes, withDefaults }: { changes?: ChangeTexts; withDefaults?: boolean } = {},
): { properties: Record<string, Spec>; required?: string[] } {
    const isNearSecret = fields.some(({ secret }) => secret);
    const entries = fields.map((field): [string, Spec] => {
        const spec = specOf(field.type, { key: field.key, owner: name, changes, isNearSecret });
        const hasDefault = withDefaults && (spec.type === "string" || spec.type === "boolean");
        const facts = { default: hasDefault ? field.default : undefined, language: csharpName(name, field.key) };
        return [field.key, { ...spec, description: describe(field, changes), ...facts }];
    });
    const required = fields.filter((field) => field.required).map(({ key }) => key);
    return { properties: Object.fromEntries(entries), required: required.length > 0 ? required : undefined };
}

interface Resource {
    description: string;
    args: ObjectType;
    outputs: ObjectType;
    changes: ChangeTexts;
    /** The arguments that are outputs too. */
    echoed?: Field[];
}

/** `isComponent` makes the engine call Construct: see `docs/architecture.md`. */
function resource({ description, args, outputs, changes, echoed = [] }: Resource): Spec {
    const inputs = members(args.name, args.fields, { changes, withDefaults: true });
    const echoes = echoed.map(({ key, type }) => ({
        key,
        type,
        description: `The argument \`${key}\`, as it was given.`,
    }));
    return {
        isComponent: true,
        description,
        inputProperties: inputs.properties,
        requiredInputs: inputs.required,
        ...members(args.name, uniqBy([...outputs.fields, ...echoes], "key")),
    };
}

const resources = {
    [TYPES.plugin.queuedResource]: resource({
        ...queuedResource,
        changes: CHANGES,
        echoed: queuedResource.args.fields,
        description:
            "A request for Cloud TPUs. `pulumi up` waits until the request is granted and every worker's address is " +
            "known, and replaces a request that has been preempted or has failed. If the wait is cut short, the request " +
            "keeps its place in the queue.",
    }),
    [TYPES.plugin.command]: resource({
        ...command,
        changes: command.CHANGES,
        description:
            "Copies files to the workers of a TPU, and runs a script on them. It does so again on each TPU that " +
            "replaces the first.",
    }),
};

export const packageSchema = {
    name: "tpu",
    description: "Google Cloud TPU queued resources. Generated from src/schema by `npm run generate`.",
    license: "Apache-2.0",
    language: {
        python: { inputTypes: "classes-and-dicts", pyproject: { enabled: true }, respectSchemaVersion: true },
        go: { respectSchemaVersion: true },
    },
    resources,
    types,
};
