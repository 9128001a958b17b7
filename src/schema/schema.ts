/** Parses arguments. That gives them in the API's one spelling, and never what goes into state. */
import type { z } from "zod";
import { argsSchema } from "./argsSchema";
import { UNKNOWN, type Props } from "./props";
import type { Path } from "./fields";
import { formatPath, isObject, plain, startsWith, unknownPaths } from "./json";
import type { nodeSchema } from "./nodeSchema";
import { UNSENDABLE, unsendableIn } from "./unsendable";

export { argsSchema, MAX_FALLBACKS, MAX_ZONES } from "./argsSchema";

export type Args = z.output<typeof argsSchema>;
export type NodeValues = z.output<typeof nodeSchema>;

export interface Fault {
    path: Path;
    message: string;
    /** The last key of the path is at fault, and not its value. */
    isOfKey?: boolean;
}

export const formatFault = ({ path, message }: Fault): string => `${formatPath(path)}: ${message}`;

/** The user's arguments among a resource's inputs. An `Output` of `undefined` may arrive as null. */
export function argumentsOf(inputs: Props): Props {
    const visible = Object.fromEntries(Object.entries(inputs).filter(([key]) => !key.startsWith("__")));
    return JSON.parse(JSON.stringify(visible, (_, value: unknown) => value ?? undefined)) as Props;
}

const TYPE_NAMES: Record<string, string> = {
    array: "a list, in [ ]",
    boolean: "true or false, without quotes",
    int: "a whole number",
    number: "a number, without quotes",
    object: "an object, in { }",
    record: "an object, in { }",
    string: "a string",
};

function describe(issue: z.core.$ZodRawIssue): string | undefined {
    if (issue.code === "invalid_value")
        return `must be one of ${issue.values.map((v) => `"${String(v)}"`).join(", ")}.`;
    if (issue.code === "too_big") return `is over the limit of ${issue.maximum}.`;
    if (issue.code === "too_small") return `must be at least ${issue.minimum}.`;
    if (issue.code !== "invalid_type") return undefined;
    const wanted = TYPE_NAMES[issue.expected] ?? issue.expected;
    return (issue.input ?? undefined) === undefined ? `is missing. Give ${wanted}.` : `must be ${wanted}.`;
}

function toFaults(issue: z.core.$ZodIssue): Fault[] {
    const path = issue.path as Path;
    if (issue.code === "invalid_key")
        return [{ path, message: issue.issues[0]?.message ?? issue.message, isOfKey: true }];
    if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
    return issue.message
        .split("\n")
        .map((message, index) => ({ path: [...path, issue.keys[index] ?? ""], message, isOfKey: true }));
}

/** Everything that is wrong with the shape of some arguments, leaving aside values that are not known yet. */
export function faultsOf(schema: z.ZodType, args: Props): Fault[] {
    const unsendable = unsendableIn(args);
    const unseen = [...unknownPaths(args), ...unsendable.map(({ path }) => path)];
    // A duration or a time is judged whole, so an unknown inside it excuses it too.
    const excused = ({ code, path }: z.core.$ZodIssue): boolean =>
        !["unrecognized_keys", "invalid_key"].includes(code) &&
        unseen.some((at) => startsWith(path as Path, at) || (code === "custom" && startsWith(at, path as Path)));
    const isShortEntry = ([key, index]: Path): boolean =>
        key === "zones" && Array.isArray(args.zones) && index !== undefined && !isObject(args.zones[Number(index)]);
    return (schema.safeParse(args, { error: describe }).error?.issues ?? [])
        .filter((issue) => !excused(issue))
        .flatMap(toFaults)
        .filter(({ path }) => !path.includes(UNSENDABLE))
        .map((fault) => (isShortEntry(fault.path) ? { ...fault, path: fault.path.slice(0, 2) } : fault))
        .concat(unsendable);
}

/** For inputs that have passed the check, and hold no unknown. */
export const parseArgs = (inputs: Props): Args => plain(argsSchema.parse(argumentsOf(inputs)));

/** Deletes the value at a path, or else the object that lacks it. A list keeps a hole, so later paths stay true. */
function drop(holder: unknown, [step, ...rest]: Path): Path {
    if (typeof holder !== "object" || holder === null || step === undefined) return [];
    const key = Array.isArray(holder) ? Number(Object.keys(holder)[Number(step)]) : step;
    if (!Object.hasOwn(holder, key)) return [];
    const inner = drop(Reflect.get(holder, key), rest);
    if (inner.length === 0) Reflect.deleteProperty(holder, key);
    return [key, ...inner];
}

/** For stored inputs, which another release may have written. What does not parse is dropped, and named by its path. */
export function readArgs(inputs: Props): { args: Args; dropped: string[] } {
    const kept = argumentsOf(inputs);
    const dropped: string[] = [];
    for (;;) {
        const withoutHoles = JSON.stringify(kept, (_, value: unknown) =>
            Array.isArray(value) ? value.flat(0) : value,
        );
        const { data, error } = argsSchema.safeParse(JSON.parse(withoutHoles));
        if (data) return { args: plain(data), dropped };
        dropped.push(formatPath(drop(kept, error.issues.flatMap(toFaults)[0]?.path ?? [])));
    }
}

/** One value in the API's spelling, if it is known and well formed. */
export const tryParse = <T>(schema: z.ZodType<T>, value: unknown): T | undefined =>
    value === UNKNOWN ? undefined : schema.safeParse(value).data;
