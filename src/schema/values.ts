/** Scalars, as people type them, turned into the API's one spelling. */
import timestring from "timestring";
import { z } from "zod";
import { usualSpelling } from "./hints";
import { isObject } from "./json";
import { abouts } from "./shapes";

/** Only texts whose every part has a unit: the parser would skip over anything else. */
const DURATION = /^(\d+(\.\d+)? ?(ms|[wdhms]|(week|day|hour|hr|minute|min|second|sec)s?) ?)+$/;
const MAX_TEXT = 1024;
/** The longest duration and latest time that the API's types hold. */
const MAX_SECONDS = 253_402_300_799;

const secondsAndNanos = z
    .strictObject({ seconds: z.union([z.int(), z.string().regex(/^\d+$/)]), nanos: z.int().min(0).optional() })
    .transform(({ seconds, nanos = 0 }) => Number(seconds) * 1000 + nanos / 1e6);

const inRange = (ms: number | undefined): number | undefined =>
    ms !== undefined && ms >= 0 && ms <= MAX_SECONDS * 1000 ? Math.round(ms) : undefined;

/** Milliseconds, if the value is a duration. */
export function durationMs(value: unknown): number | undefined {
    if (typeof value !== "string") return inRange(secondsAndNanos.safeParse(value).data);
    const text = value.trim().toLowerCase();
    return text.length <= MAX_TEXT && DURATION.test(text) ? inRange(timestring(text, "ms")) : undefined;
}

/** Pulumi passes a time that is unquoted in a stack's YAML as Go prints it: `2027-03-01 00:00:00 +0000 UTC`. */
const GO_OFFSET = / ([+-]\d\d)(\d\d) \S+$/;

const tidyTime = (text: string): string => text.trim().toUpperCase().replace(GO_OFFSET, "$1:$2").replace(" ", "T");
const zonedTime = z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })]);
const localTime = z.union([z.iso.datetime({ local: true }), z.iso.date()]);

/** Milliseconds since 1970, if the value is a time with an offset. */
export function timeMs(value: unknown): number | undefined {
    if (typeof value !== "string") return inRange(secondsAndNanos.safeParse(value).data);
    return zonedTime.safeParse(tidyTime(value)).success ? inRange(Date.parse(tidyTime(value))) : undefined;
}

export function durationFault(value: unknown): string {
    const bare = (typeof value === "number" || typeof value === "string") && /^\d+(\.\d+)?$/.test(String(value));
    return bare
        ? `${value} has no unit. Write "${value}s" for seconds, or "${value}h" for hours.`
        : 'is not a duration. Write it as "14400s", "4h", "1d2h30m" or { seconds: 14400 }.';
}

function timeFault(value: unknown): string {
    if (typeof value === "string" && localTime.safeParse(tidyTime(value)).success) {
        const time = tidyTime(value).replace(/^[\d-]+$/, "$&T00:00:00");
        return `"${value}" has no offset, so its time zone is unknown. Write "${time}Z" for UTC, or end it like "-05:00".`;
    }
    if (isObject(value) && Object.keys(value).length === 0) {
        return "is empty. Pulumi empties a Date that is passed to pulumi.output(): pass date.toISOString() there.";
    }
    return 'is not a time. Write it as "2030-12-14T09:00:00Z", or pass a Date.';
}

function refuse(context: z.RefinementCtx, message: string): never {
    context.addIssue({ code: "custom", message });
    return z.NEVER;
}

export const duration = z.unknown().transform((value, context) => {
    const ms = durationMs(value);
    return ms === undefined ? refuse(context, durationFault(value)) : `${ms / 1000}s`;
});

export const time = z.unknown().transform((value, context) => {
    const ms = timeMs(value);
    return ms === undefined ? refuse(context, timeFault(value)) : new Date(ms).toISOString().replace(".000Z", "Z");
});

export const name = z
    .string()
    .trim()
    .min(1, { error: "is empty. Give it a value, or leave it out.", abort: true })
    .max(MAX_TEXT, { abort: true });

export const lowerName = name.toLowerCase();

/** `v5e-16` is the name in Google's documentation for what the API calls `v5litepod-16`. */
export const acceleratorName = lowerName.overwrite(usualSpelling);

export const resourceId = name
    .regex(/^[A-Za-z0-9_.~+%-]+$/, "may hold only letters, digits and _ . ~ + % -. Take out the other characters.")
    .refine((id) => !/^\.\.?$/.test(id), "would be read as a folder in a URL. Choose a name with a letter in it.");

export const project = lowerName
    .overwrite((text) => text.replace(/^projects\//, ""))
    .regex(/^[a-z0-9][a-z0-9.:-]*$/, 'is not a project id. Write it like "my-project".');

export const zone = lowerName.transform((text, context) => {
    const short = text.replace(/^(.*\/)?(zones|locations)\//, "");
    if (/^[a-z]+(-[a-z]+)+\d+$/.test(short)) {
        return refuse(context, `"${short}" is a region. Name one of its zones, such as "${short}-b".`);
    }
    if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)+$/.test(short)) {
        return refuse(context, 'is not a zone. Write it like "us-east5-b"; several go in `zones`, as a list.');
    }
    return short;
});

export const withoutHost = (link: string): string => link.replace(/^(https:)?\/\/.*?\/(?=projects\/)/, "");

const DISK = /^((projects\/[^/]+\/)?zones\/[^/]+\/disks\/|projects\/[^/]+\/regions\/[^/]+\/disks\/)?[^/]+$/;

export const disk = name
    .overwrite(withoutHost)
    .regex(DISK, 'is not a disk. Write its name, or "projects/PROJECT/zones/ZONE/disks/NAME".');

/** An enum's name. gcloud spells the same values like `read-only`. */
export const enumName = name.toUpperCase().transform((text) => text.replaceAll("-", "_"));

export const oneOf = <const T extends string>(values: T[]): z.ZodType<T> => enumName.pipe(z.enum(values));

/** An open string, so that a new generation needs no new release. */
export const generation = name
    .overwrite((text) => usualSpelling(text).replace(/^v5litepod$/, "v5lite-pod"))
    .pipe(enumName);

/** JSON carries a 64-bit integer as a string. */
export const int64 = z.coerce.string().regex(/^[1-9]\d{0,17}$/, "must be a whole number above 0, with no unit.");

/** YAML and configuration turn `"1"` and `"true"` into a number and a boolean. */
export const text = z
    .union([z.string(), z.number(), z.boolean()], "must be a string. For anything larger, use JSON.stringify().")
    .transform(String);

abouts.add(duration, { kind: "duration" }).add(time, { kind: "time" });
abouts.add(int64, { kind: "int64" }).add(text, { kind: "text" });
