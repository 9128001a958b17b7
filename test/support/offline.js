// No test may find the developer's credentials or defaults, or ask a metadata server.
const { mkdirSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

for (const name of Object.keys(process.env)) {
    if (/^(GOOGLE_|GCLOUD_|CLOUDSDK_|TPU_EMULATOR_|PULUMI_TPU_)/.test(name)) delete process.env[name];
}
process.env.METADATA_SERVER_DETECTION = "none";
process.env.HOME = process.env.APPDATA = join(tmpdir(), "pulumi-tpu-empty-home");
mkdirSync(process.env.HOME, { recursive: true });
