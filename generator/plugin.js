// Pulumi's package schema, from which `pulumi package add` generates an SDK. The plugin adds the version.
const { uniqBy, upperFirst } = require("lodash");
const { TYPES } = require("../src/schema/contract.ts");
const command = require("./command");
const queuedResource = require("./queuedResource");
const { CHANGES } = require("./typescript");

const [STRING, INTEGER, NUMBER, BOOLEAN] = ["string", "integer", "number", "boolean"].map((type) => ({ type }));

const ANY = { $ref: "pulumi.json#/Any" };

const types = {};

/** Enters a named type, and gives a reference to it. Each language adds its own suffix, such as `Args`. */
function named(name, spec) {
    const token = `tpu:index:${name.replace(/Args$/, "")}`;
    types[token] ??= spec;
    return { $ref: `#/types/${token}` };
}

const secondsAndNanos = () =>
    named("SecondsAndNanos", {
        type: "object",
        description: "A length of time, or a moment as the time since 1970.",
        properties: {
            seconds: { oneOf: [INTEGER, STRING], description: "Whole seconds." },
            nanos: { ...INTEGER, description: "Nanoseconds on top." },
        },
        required: ["seconds"],
    });

const SPECS = {
    string: () => STRING,
    boolean: () => BOOLEAN,
    integer: () => INTEGER,
    // Pulumi's integers have 32 bits.
    int64: () => ({ oneOf: [NUMBER, STRING] }),
    // Were it typed, Python's SDK would meet a list here with a traceback that prints all of the metadata.
    text: () => ANY,
    any: () => ANY,
    tpu: () => ({ $ref: `#/resources/${TYPES.plugin.queuedResource}` }),
    indexes: () => ({ oneOf: [STRING, { type: "array", items: INTEGER }] }),
    duration: () => ({ oneOf: [STRING, secondsAndNanos()] }),
    time: () => ({ oneOf: [STRING, secondsAndNanos()] }),
    list: ({ item }, place) => ({ type: "array", items: specOf(item, place) }),
    map: ({ item }, place) => ({ type: "object", additionalProperties: specOf(item, place) }),
    // With the string beside it, a type checker accepts "active" as well as WaitFor.ACTIVE.
    enum: ({ values }, { key, owner }) => {
        const name = owner.replace(/Args$/, "") + upperFirst(key);
        return { ...STRING, oneOf: [STRING, named(name, { ...STRING, enum: values.map((value) => ({ value })) })] };
    },
    object: (type, place) => {
        const { name, description, fields, shorthand } = type;
        const whole =
            fields.length > 0
                ? named(name, { type: "object", description, ...members(type, place) })
                : { type: "object", additionalProperties: STRING };
        return shorthand ? { oneOf: [{ type: shorthand }, whole] } : whole;
    },
};

const specOf = (type, place) => SPECS[type.kind](type, place);

const NOTES = {
    duration: 'A length of time, such as "4h" or "1d2h30m".',
    time: 'RFC 3339 with an offset, such as "2030-12-14T09:00:00Z".',
};

function describe({ type, description, change, defaultText, default: value }, changes) {
    const fallback = defaultText ?? (value === undefined ? undefined : `\`${JSON.stringify(value)}\``);
    return [
        description,
        NOTES[type.kind],
        type.values && `One of ${type.values.map((choice) => `"${choice}"`).join(", ")}.`,
        type.maxItems && `Up to ${type.maxItems} entries.`,
        changes?.[change],
        fallback && `Default: ${fallback}.`,
    ]
        .filter(Boolean)
        .join(" ");
}

/**
 * An SDK sends a `default` as if the user had typed it. Inside `node` that would override what a `zones` entry or a
 * fallback inherits, so only a resource's own scalars have one. The others' descriptions give it.
 */
function members({ name, fields }, { changes, withDefaults }) {
    const entries = fields.map((field) => {
        const spec = specOf(field.type, { key: field.key, owner: name, changes });
        const hasDefault = withDefaults && ["string", "boolean"].includes(spec.type);
        const facts = { default: hasDefault ? field.default : undefined, secret: field.secret || undefined };
        return [field.key, { ...spec, description: describe(field, changes), ...facts }];
    });
    const required = fields.filter((field) => field.required).map(({ key }) => key);
    return { properties: Object.fromEntries(entries), required: required.length > 0 ? required : undefined };
}

/** `isComponent` makes the engine call Construct: see `docs/architecture.md`. */
function resource({ description, args, outputs, changes, echoed = [] }) {
    const inputs = members(args, { changes, withDefaults: true });
    const echoes = echoed.map(({ key, type, secret }) => ({
        key,
        type,
        secret,
        description: `The argument \`${key}\`, as it was given.`,
    }));
    return {
        isComponent: true,
        description,
        inputProperties: inputs.properties,
        requiredInputs: inputs.required,
        ...members({ name: args.name, fields: uniqBy([...outputs.fields, ...echoes], "key") }, {}),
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

const packageSchema = {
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

module.exports = { packageSchema };
