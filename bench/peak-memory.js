// Preloaded into every Node process of a run. The engine ends the provider with SIGKILL, so it reports as it goes.
const { writeFileSync } = require("node:fs");

if (/pulumi-resource-pulumi-nodejs|dynamic-provider|cli\/index/.test(process.argv[1] ?? "")) {
    setInterval(() => writeFileSync(process.env.PEAK_MEMORY_FILE, String(process.resourceUsage().maxRSS)), 50).unref();
}
