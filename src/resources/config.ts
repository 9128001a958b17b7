/** The stack's `gcp:` configuration. It is read in the program, as the engine gives a dynamic provider none. */
import * as pulumi from "@pulumi/pulumi";
import mapValues from "lodash/mapValues";
import memoize from "lodash/memoize";
import type { Identity } from "../client/credentials";
import { isOn, readConfig } from "../client/config";
import { identityOf, parsedSetting, plainSetting, SettingError, unusedSettings } from "../client/gcpSettings";
import type { GcpSettings } from "../client/gcpSettings";
import { isObject } from "../schema/json";
import { CLAIM_LABEL, LABEL_FIX, LABEL_KEY, LABEL_VALUE } from "../schema/labels";
import type { Props } from "../schema/props";
import { isConfigSecret } from "./sdk";

const settings: GcpSettings = {
    // Not `pulumi.Config`, which warns when it reads a secret.
    get: (key) => pulumi.runtime.getConfig(`gcp:${key}`)?.trim() || undefined,
    isSecret: (key) => isConfigSecret(`gcp:${key}`),
};

/** Pulumi prints a `RunError` without a trace. */
function orRunError<T>(read: () => T): T {
    try {
        return read();
    } catch (error) {
        throw error instanceof SettingError ? new pulumi.RunError(error.message) : error;
    }
}

export const defaultOf = (key: "project" | "zone"): string =>
    orRunError(() => plainSetting(settings, key)) ?? readConfig().defaults[key] ?? "";

const warnOnce = memoize((text: string) => void pulumi.log.warn(text));

/** `project` is the resource's argument. The default project stands in for one that is left out, or is an `Output`. */
export function configuredIdentity(project?: unknown): Identity {
    for (const sentence of unusedSettings(settings)) warnOnce(sentence);
    const own = (): string => (typeof project === "string" && project ? project : defaultOf("project"));
    return orRunError(() => identityOf(settings, () => own().trim().toLowerCase().replace("projects/", "")));
}

function labelFault([key, value]: [string, unknown]): string[] {
    if (key === CLAIM_LABEL) return [`"${key}" is set by this library, to know its own requests. Take it out.`];
    if (!LABEL_KEY.test(key)) return [`"${key}" is not a label key. ${LABEL_FIX}, starting with a letter.`];
    if (LABEL_VALUE.test(String(value))) return [];
    const shown = settings.isSecret("defaultLabels") ? "" : `, ${JSON.stringify(value)},`;
    return [`the value of "${key}"${shown} is not a label value. ${LABEL_FIX}, in quotes.`];
}

/** The labels that `@pulumi/gcp` would put on every resource. It adds its own mark unasked, and we only when asked. */
export function defaultLabels(): Props {
    const labels = parsedSetting(settings.get("defaultLabels") ?? "{}");
    const faults = isObject(labels)
        ? Object.entries(labels).flatMap(labelFault)
        : ["must be a map. Remove it, and run `pulumi config set --path gcp:defaultLabels.KEY VALUE`."];
    if (faults.length > 0) throw new pulumi.RunError(faults.map((fault) => `gcp:defaultLabels: ${fault}`).join("\n"));
    const isProactive = settings.get("pulumiAttributionLabelAdditionStrategy") === "PROACTIVE";
    const isMarked = isOn(settings.get("addPulumiAttributionLabel") ?? String(isProactive));
    return {
        ...(isMarked && { "goog-pulumi-provisioned": "true" }),
        ...mapValues(labels as Props, (value) => (settings.isSecret("defaultLabels") ? pulumi.secret(value) : value)),
    };
}
