// A gcloud of the project's own, which can reach only the emulator and never sees the developer's login.
const { mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { delimiter, dirname, join } = require("node:path");
const { fromCondaForge } = require("../../scripts/lib/conda");

/** Gives the path of gcloud, installing conda-forge's if need be. */
const ensureGcloud = () =>
    join(fromCondaForge({ folder: "gcloud", spec: "google-cloud-sdk", program: "gcloud" }), "gcloud");

/** The whole environment for a gcloud that talks to the emulator at `host`. Nothing else is inherited. */
function gcloudEnv(host) {
    const bin = dirname(ensureGcloud());
    const config = mkdtempSync(join(tmpdir(), "pulumi-tpu-gcloud-"));
    process.once("exit", () => rmSync(config, { recursive: true, force: true }));
    return {
        PATH: `${bin}${delimiter}${process.env.PATH}`,
        HOME: config,
        CLOUDSDK_CONFIG: config,
        CLOUDSDK_PYTHON: join(bin, "python"),
        CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU: `http://${host}/`,
        CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: `http://${host}/compute/v1/`,
        CLOUDSDK_API_ENDPOINT_OVERRIDES_OSLOGIN: `http://${host}/`,
        CLOUDSDK_AUTH_ACCESS_TOKEN: "emulator",
        CLOUDSDK_CORE_CHECK_GCE_METADATA: "false",
        CLOUDSDK_CORE_DISABLE_PROMPTS: "true",
        CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: "true",
        CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: "true",
    };
}

module.exports = { ensureGcloud, gcloudEnv };
