/**
 * To tell an edit from a dependent that only has to follow its TPU, `keep` previews the program with the outputs that the
 * dependents were last applied with. The state holds the new ones by then, so the resources show the earlier ones themselves.
 */
import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import memoize from "lodash/memoize";
import { EARLIER_OUTPUTS_VARIABLE } from "../schema/keep";
import type { Props } from "../schema/props";

const readOutputs = memoize((file: string) => JSON.parse(readFileSync(file, "utf8")) as Record<string, Props>);

export function showEarlierOutputs(resource: pulumi.Resource): void {
    const file = process.env[EARLIER_OUTPUTS_VARIABLE];
    if (!file || !pulumi.runtime.isDryRun()) return;
    const byUrn = readOutputs(file);
    const keys = new Set(Object.values(byUrn).flatMap((outputs) => Object.keys(outputs)));
    for (const [key, output] of Object.entries(resource)) {
        if (!keys.has(key) || !pulumi.Output.isInstance(output)) continue;
        const shown = pulumi.all([resource.urn, output]).apply(([urn, stored]): unknown => byUrn[urn]?.[key] ?? stored);
        Object.assign(resource, { [key]: shown });
    }
}
