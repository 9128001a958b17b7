/** The only reader of the environment. Users' programs load this file, so it imports nothing. */

export interface Config {
    emulatorHost?: string;
    /** Multiplies the intervals between polls and retries. Time limits are not scaled. */
    pollScale: number;
    inCi: boolean;
    deleteUntracked: boolean;
    /** Once this file exists, waits end. */
    stopFile?: string;
    /** Set if `pulumi-tpu keep` has started this run of Pulumi. `schema/keep.ts` says what both mean. */
    keepRun?: string;
    keepSocket?: string;
    defaults: { project?: string; zone?: string };
    /** Holds secrets, so a configuration is never logged or stored. */
    credentials: { accessToken?: string; key?: string; impersonate?: string; billingProject?: string };
    proxy: { url?: string; exceptions: string[] };
}

function pollScaleOf(text = "1"): number {
    const scale = Number(text);
    if (scale > 0 && Number.isFinite(scale)) return scale;
    throw new Error(`PULUMI_TPU_POLL_SCALE is "${text}". Set it to a number above 0, such as 0.1 or 2.`);
}

export function readConfig(env: NodeJS.ProcessEnv = process.env): Config {
    const first = (...names: string[]): string | undefined => names.map((name) => env[name]?.trim()).find(Boolean);
    // Terraform, which @pulumi/gcp wraps, reads this one as Go reads a boolean.
    const overridesProject = /^(1|t|true)$/i.test(first("USER_PROJECT_OVERRIDE") ?? "");
    return {
        emulatorHost: first("TPU_EMULATOR_HOST"),
        pollScale: pollScaleOf(first("PULUMI_TPU_POLL_SCALE")),
        inCi: Boolean(env.CI),
        deleteUntracked: first("PULUMI_TPU_DELETE_UNTRACKED")?.toLowerCase() === "true",
        stopFile: env.PULUMI_TPU_STOP_FILE || undefined,
        keepRun: env.PULUMI_TPU_KEEP || undefined,
        keepSocket: env.PULUMI_TPU_KEEP_SOCKET || undefined,
        defaults: {
            project: first("GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"),
            zone: first("GOOGLE_ZONE", "CLOUDSDK_COMPUTE_ZONE"),
        },
        credentials: {
            accessToken: first("GOOGLE_OAUTH_ACCESS_TOKEN"),
            key: first("GOOGLE_CREDENTIALS"),
            impersonate: first("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
            billingProject: overridesProject ? first("GOOGLE_BILLING_PROJECT") : undefined,
        },
        proxy: {
            // The order is that of Google's auth library, which makes the token calls.
            url: first("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "grpc_proxy"),
            exceptions: first("NO_PROXY", "no_proxy", "no_grpc_proxy")?.split(/[\s,]+/) ?? [],
        },
    };
}
