/** The settings of `@pulumi/gcp` that say who calls Google. Each is honoured, or refused by name. */
import { isOn, readConfig, withHome } from "./config";
import type { Identity } from "./credentials";

/** A stack's `gcp:` configuration, by key without that prefix. */
export interface GcpSettings {
    /** Undefined for a key that is not set, or is empty. */
    get(key: string): string | undefined;
    isSecret(key: string): boolean;
}

/** A setting that cannot be honoured. */
export class SettingError extends Error {}

/** For a value that would be shown, or stored in plain text. */
export function plainSetting(settings: GcpSettings, key: string): string | undefined {
    if (!settings.isSecret(key)) return settings.get(key);
    throw new SettingError(
        `gcp:${key} is a secret, but pulumi-tpu would show its value in state and logs. Run \`pulumi config set gcp:${key} VALUE\` without --secret.`,
    );
}

/** Pulumi passes a list or a map as JSON. Undefined for any other text. */
export function parsedSetting(text: string): unknown {
    try {
        return JSON.parse(text);
    } catch {
        return undefined;
    }
}

function listSetting(settings: GcpSettings, key: string): string[] | undefined {
    const list = parsedSetting(plainSetting(settings, key) ?? "[]");
    if (Array.isArray(list) && list.every((item) => typeof item === "string"))
        return list.length > 0 ? list : undefined;
    throw new SettingError(
        `gcp:${key} must be a list of strings. Remove it, and run \`pulumi config set --path 'gcp:${key}[0]' VALUE\`.`,
    );
}

/** Handing the provider these would put them into the state, so the environment must hold the same. */
function credentialsVariable(settings: GcpSettings): Identity["variable"] {
    const { accessToken, key: keyText } = readConfig().credentials;
    const [key, variable, found] = settings.get("accessToken")
        ? (["accessToken", "GOOGLE_OAUTH_ACCESS_TOKEN", accessToken] as const)
        : (["credentials", "GOOGLE_CREDENTIALS", keyText] as const);
    if (!settings.get(key)) return undefined;
    const outranked = key === "credentials" && accessToken;
    if (withHome(settings.get(key)) === found && !outranked) return variable;
    throw new SettingError(
        `This stack sets gcp:${key}, but pulumi-tpu reads credentials only from the environment, and would act as someone else. ` +
            `Run: ${outranked ? "unset GOOGLE_OAUTH_ACCESS_TOKEN; " : ""}export ${variable}="$(pulumi config get gcp:${key})"`,
    );
}

function refuseOtherIdentities(settings: GcpSettings): void {
    if (settings.get("externalCredentials"))
        throw new SettingError(
            "This stack sets gcp:externalCredentials, which pulumi-tpu cannot use, so it would act as someone else. " +
                "Take that setting out, and export GOOGLE_CREDENTIALS with the path of a federation config, which both read.",
        );
    if ((settings.get("universeDomain") ?? "googleapis.com") !== "googleapis.com")
        throw new SettingError(
            "This stack sets gcp:universeDomain, but pulumi-tpu calls only googleapis.com. Declare the TPU in a stack without that setting.",
        );
}

/**
 * As in Terraform, a billing project counts only with the override, either may come from a variable, and the override
 * alone charges the resource's own project. What the environment says by itself is not stored: the provider reads it.
 */
function billingProjectOf(settings: GcpSettings, projectOf: () => string | undefined): string | undefined {
    const fromEnvironment = readConfig().credentials.billingProject;
    if (!isOn(settings.get("userProjectOverride") ?? process.env.USER_PROJECT_OVERRIDE)) return fromEnvironment && "";
    const configured = plainSetting(settings, "billingProject");
    if (configured || fromEnvironment) return configured;
    return process.env.GOOGLE_BILLING_PROJECT?.trim() || projectOf() || undefined;
}

/** `projectOf` gives the project of the resource. */
export function identityOf(settings: GcpSettings, projectOf: () => string | undefined): Identity {
    refuseOtherIdentities(settings);
    return {
        impersonate: plainSetting(settings, "impersonateServiceAccount"),
        delegates: listSetting(settings, "impersonateServiceAccountDelegates"),
        scopes: listSetting(settings, "scopes"),
        variable: credentialsVariable(settings),
        billingProject: billingProjectOf(settings, projectOf),
    };
}

/** A sentence for each setting that someone may count on, and that has no effect on a TPU. */
export function unusedSettings(settings: GcpSettings): string[] {
    const named = (key: string, variable: string): string | undefined =>
        settings.get(key) ? `gcp:${key}` : process.env[variable] && variable;
    const endpoint = named("tpuV2CustomEndpoint", "GOOGLE_TPU_V2_CUSTOM_ENDPOINT");
    const reason = named("requestReason", "CLOUDSDK_CORE_REQUEST_REASON");
    return [
        endpoint && `${endpoint} is not used: pulumi-tpu calls tpu.googleapis.com.`,
        reason && `${reason} is not used: pulumi-tpu sends no reason with its calls.`,
        (settings.get("deletionPolicy") ?? "DELETE") !== "DELETE" &&
            "gcp:deletionPolicy does not apply to a TPU. Use the resource option `protect` or `retainOnDelete`.",
    ].filter((sentence): sentence is string => !!sentence);
}
