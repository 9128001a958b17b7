/** What the controls take as JSON, which has no `Infinity`, no `undefined` and no functions. */
import { z } from "zod";
import { errors } from "../errors";
import { METHODS } from "../methods";
import { EmulatorOptions } from "../options";
import { Status } from "../resources";
import { CHOICES, DEFAULTS } from "../state/settings";

export const text = z.string().min(1);
export const index = z.int().min(0);
export const amount = z.union([z.number().min(0), z.literal("Infinity").transform(() => Infinity)], {
    error: 'Give a number, 0 or more, or "Infinity"',
});

/** A field that `null` or its absence clears. */
export const clearable = <T>(type: z.ZodType<T>): z.ZodType<T | undefined> =>
    type.nullish().transform((value) => value ?? undefined);

/** The entries of `errors` that need no argument. */
const NAMED_ERRORS = new Map(
    Object.entries(errors).filter(([, build]) => build.length === 0) as [string, () => Status][],
);
const ERROR_NAMES = [...NAMED_ERRORS.keys()];

const ERROR_HELP = `Give { code, message } with a gRPC code from 1 to 16, or one of ${ERROR_NAMES.join(", ")}`;

export const error = z.union(
    [
        z.enum(ERROR_NAMES).transform((name) => NAMED_ERRORS.get(name)?.()),
        z.strictObject({
            code: z.int().min(1, ERROR_HELP).max(16, ERROR_HELP),
            message: z.string(),
            details: z.array(z.looseObject({ "@type": text })).optional(),
        }),
    ],
    { error: ERROR_HELP },
);

const methodName = text.refine((name) => METHODS.has(name), {
    error: ({ input }) => `The emulator has no method "${String(input)}". It has ${[...METHODS.keys()].join(", ")}`,
});

export const fault = z
    .strictObject({
        method: z.preprocess((names) => [names].flat(), z.array(methodName)),
        match: z.string(),
        times: amount,
        error,
        via: z.enum(["rpc", "operation", "failedData"]),
        applied: z.boolean(),
        hang: z.boolean(),
        repeatPageToken: z.boolean(),
    })
    .partial();

export const maintenance = z
    .strictObject({
        type: z.enum(["SCHEDULED", "UNSCHEDULED"]),
        maintenanceStatus: z.enum(["PENDING", "ONGOING"]),
        canReschedule: z.boolean(),
        windowStartTime: text,
        windowEndTime: text,
        latestWindowStartTime: text,
    })
    .partial();

/** Each option of a group has the type of its default. `null` sets it back to that default. */
function groupLike(defaults: object): z.ZodType {
    const typeOf = (name: string, value: unknown): z.ZodType =>
        CHOICES[name] ? z.enum(CHOICES[name]) : typeof value === "number" ? amount : z.boolean();
    const fields = Object.entries(defaults).map(([name, value]) => [name, typeOf(name, value).nullish()] as const);
    return z.strictObject(Object.fromEntries(fields)).optional();
}

const names = z.array(text);
const offer = z.union([names, z.record(text, names)], { error: "Give a list, or lists by zone" });

export const options = z.strictObject({
    autoGrant: z.boolean().nullish(),
    timings: groupLike(DEFAULTS.timings),
    quota: groupLike(DEFAULTS.quota),
    pageSize: amount.nullish(),
    acceleratorTypes: offer.nullish(),
    runtimeVersions: offer.nullish(),
    barredZones: names.nullish(),
    unreachableZones: names.nullish(),
    loopbackWorkers: z.boolean().nullish(),
    hostKey: z.string().nullish(),
    projectMetadata: z.record(text, z.string()).nullish(),
    recordCalls: z.boolean().nullish(),
    behaviour: groupLike(DEFAULTS.behaviour),
} satisfies Record<
    Exclude<keyof EmulatorOptions, "port" | "now" | "localWorkers">,
    z.ZodType
>) as z.ZodType<EmulatorOptions>;
