const VARIABLES = {
    project: ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"],
    zone: ["GOOGLE_ZONE", "CLOUDSDK_COMPUTE_ZONE"],
};

export const defaultFromEnv = (key: keyof typeof VARIABLES): string | undefined =>
    VARIABLES[key].map((name) => process.env[name]?.trim()).find(Boolean);
