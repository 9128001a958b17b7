/** The stack's `gcp:` configuration. It is read in the program, as the engine gives a dynamic provider none. */
import * as pulumi from "@pulumi/pulumi";
import type { Identity } from "../client/credentials";
import { readConfig } from "../client/config";
import { isConfigSecret } from "./sdk";

/** Not `pulumi.Config`, which warns when it reads a secret. */
const gcp = (key: string): string | undefined => pulumi.runtime.getConfig(`gcp:${key}`)?.trim() || undefined;

function plainGcp(key: string): string | undefined {
    if (!isConfigSecret(`gcp:${key}`)) return gcp(key);
    throw new pulumi.RunError(
        `gcp:${key} is a secret, but pulumi-tpu would show its value in state and logs. Run \`pulumi config set gcp:${key} VALUE\` without --secret.`,
    );
}

export const defaultOf = (key: "project" | "zone"): string => plainGcp(key) ?? readConfig().defaults[key] ?? "";

/** Handing the provider these would put them into the state, so the environment must hold the same. */
function credentialsVariable(): Identity["variable"] {
    const [key, variable] = gcp("accessToken")
        ? (["accessToken", "GOOGLE_OAUTH_ACCESS_TOKEN"] as const)
        : (["credentials", "GOOGLE_CREDENTIALS"] as const);
    if (!gcp(key)) return undefined;
    const outranked = key === "credentials" && process.env.GOOGLE_OAUTH_ACCESS_TOKEN;
    if (gcp(key) === process.env[variable]?.trim() && !outranked) return variable;
    throw new pulumi.RunError(
        `This stack sets gcp:${key}, but pulumi-tpu reads credentials only from the environment, and would act as someone else. ` +
            `Run: ${outranked ? "unset GOOGLE_OAUTH_ACCESS_TOKEN; " : ""}export ${variable}="$(pulumi config get gcp:${key})"`,
    );
}

export function configuredIdentity(): Identity {
    const delegates = plainGcp("impersonateServiceAccountDelegates");
    return {
        impersonate: plainGcp("impersonateServiceAccount"),
        delegates: delegates ? (JSON.parse(delegates) as string[]) : undefined,
        variable: credentialsVariable(),
        // As in Terraform, which @pulumi/gcp wraps, the one counts only with the other.
        billingProject: /^true$/i.test(gcp("userProjectOverride") ?? "") ? plainGcp("billingProject") : undefined,
    };
}
