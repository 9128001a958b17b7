/** All that is wrong with a queued resource's arguments, in sentences. */
import get from "lodash/get";
import size from "lodash/size";
import { conflicts } from "./conflicts";
import type { ClaimFacts } from "./contract";
import type { Path } from "./fields";
import { startsWith } from "./json";
import type { Props } from "./props";
import { argsSchema, faultsOf, formatFault, MAX_ZONES, type Fault } from "./schema";

const LONGEST_SHOWN = 80;

/** YAML and Pulumi's configuration may turn what was typed into something else, so a fault shows what has arrived. */
function withValue(args: Props, secretPaths: Path[], { path, message, isOfKey }: Fault): Fault {
    const value: unknown = get(args, path);
    const isShort = ["string", "number", "boolean"].includes(typeof value) && String(value).length <= LONGEST_SHOWN;
    // A key that is no argument may have been meant for `metadata`, whose values are never shown.
    const mayBeSecret = path.includes("metadata") || secretPaths.some((secret) => startsWith(path, secret));
    if (!isShort || isOfKey || mayBeSecret || message.replace(/^"/, "").startsWith(String(value)))
        return { path, message };
    return { path, message: `${message} The value that arrived is ${JSON.stringify(value)}.` };
}

export function argumentFaults(
    args: Props,
    defaults: Pick<ClaimFacts, "project" | "zone">,
    secretPaths: Path[] = [],
): string[] {
    const shape = faultsOf(argsSchema, args);
    // Conflicts are sought for each zone and spec, which a list that is past its limit would make slow.
    const oversized = shape.some(
        ({ path }) =>
            ["zones", "fallbacks", "nodeSpec", "dataDisks"].includes(String(path.at(-1))) &&
            size(get(args, path) as unknown[]) > MAX_ZONES,
    );
    return [
        ...shape.map((fault) => withValue(args, secretPaths, fault)),
        ...(oversized ? [] : conflicts(args, defaults)),
    ].map(formatFault);
}
