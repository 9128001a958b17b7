/** The provider's only reader of the environment. Users' programs load this file, so it imports nothing. */

export interface Config {
    emulatorHost?: string;
    /** Multiplies the intervals between polls and retries. Time limits are not scaled. */
    pollScale: number;
    deleteUntracked: boolean;
    /** Once this file exists, waits end. */
    stopFile?: string;
    /** Set if `pulumi-tpu keep` has started this run of Pulumi. `schema/keep.ts` says what both mean. */
    keepRun?: string;
    keepSocket?: string;
    defaults: { project?: string; zone?: string };
    /** Holds secrets, so a configuration is never logged or stored. */
    credentials: {
        accessToken?: string;
        /** A key's JSON or its path, and the variable that holds it. */
        key?: string;
        keyVariable?: string;
        impersonate?: string;
        billingProject?: string;
    };
    proxy: { url?: string; exceptions: string[] };
}

function pollScaleOf(text = "1"): number {
    const scale = Number(text);
    if (scale > 0 && Number.isFinite(scale)) return scale;
    throw new Error(`PULUMI_TPU_POLL_SCALE is "${text}". Set it to a number above 0, such as 0.1 or 2.`);
}

/** In the order in which `@pulumi/gcp` reads them. */
export const DEFAULT_VARIABLES = {
    project: ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"],
    zone: ["GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"],
};
const KEY_VARIABLES = ["GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"];

/** No shell expands the `~` of a path that comes from a CI's settings or a stack's configuration. */
export const withHome = (path: string | undefined, env: NodeJS.ProcessEnv = process.env): string | undefined =>
    path?.replace(/^~(?=[/\\])/, (tilde) => env.HOME ?? env.USERPROFILE ?? tilde);

/** Terraform, which `@pulumi/gcp` wraps, reads a switch as Go reads a boolean. */
export const isOn = (text = ""): boolean => /^(1|t|true)$/i.test(text.trim());

export function readConfig(env: NodeJS.ProcessEnv = process.env): Config {
    const first = (...names: string[]): string | undefined => names.map((name) => env[name]?.trim()).find(Boolean);
    return {
        emulatorHost: first("TPU_EMULATOR_HOST"),
        pollScale: pollScaleOf(first("PULUMI_TPU_POLL_SCALE")),
        deleteUntracked: first("PULUMI_TPU_DELETE_UNTRACKED")?.toLowerCase() === "true",
        stopFile: env.PULUMI_TPU_STOP_FILE || undefined,
        keepRun: env.PULUMI_TPU_KEEP || undefined,
        keepSocket: env.PULUMI_TPU_KEEP_SOCKET || undefined,
        defaults: {
            project: first(...DEFAULT_VARIABLES.project),
            zone: first(...DEFAULT_VARIABLES.zone),
        },
        credentials: {
            accessToken: first("GOOGLE_OAUTH_ACCESS_TOKEN"),
            key: withHome(first(...KEY_VARIABLES), env),
            keyVariable: KEY_VARIABLES.find((name) => first(name)),
            impersonate: first("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
            billingProject: isOn(env.USER_PROJECT_OVERRIDE) ? first("GOOGLE_BILLING_PROJECT") : undefined,
        },
        proxy: {
            // The order is that of Google's auth library, which makes the token calls.
            url: first("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "grpc_proxy"),
            exceptions: first("NO_PROXY", "no_proxy", "no_grpc_proxy")?.split(/[\s,]+/) ?? [],
        },
    };
}
