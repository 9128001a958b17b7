/** The environment variables that steer calls. Those that hold credentials are read in `credentials.ts`. */

const VARIABLES = {
    project: ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"],
    zone: ["GOOGLE_ZONE", "CLOUDSDK_COMPUTE_ZONE"],
};

export const defaultFromEnv = (key: keyof typeof VARIABLES): string | undefined =>
    VARIABLES[key].map((name) => process.env[name]?.trim()).find(Boolean);

export const emulatorHost = (): string | undefined => process.env.TPU_EMULATOR_HOST?.trim() || undefined;

/** An interval between polls or retries, multiplied by `PULUMI_TPU_POLL_SCALE`. Time limits are not scaled. */
export function scaled(intervalMs: number): number {
    const text = process.env.PULUMI_TPU_POLL_SCALE || "1";
    const scale = Number(text);
    if (!(scale > 0 && Number.isFinite(scale))) {
        throw new Error(`PULUMI_TPU_POLL_SCALE is "${text}". Set it to a number above 0, such as 0.1 or 2.`);
    }
    return intervalMs * scale;
}
