/** What to say about a key or a name that is not known. */
import { closest, distance } from "fastest-levenshtein";
import camelCase from "lodash/camelCase";
import sortBy from "lodash/sortBy";

/** Names from `@pulumi/gcp`, Terraform and gcloud's flags, and what stands for them here. */
const OTHER_NAMES = new Map([
    ["nodeSpecs", "`tpu.nodeSpec`, or the shorthand `node`"],
    ["nodeSpec", "`tpu.nodeSpec`, or the shorthand `node`"],
    ["name", "`queuedResourceId` for the request, or `nodeId` beside `node` for its node"],
    ["location", "`zone`"],
    ["region", "`zone`, or `zones` for several"],
    ["scopes", "`node.serviceAccount.scope`"],
    ["version", "`node.runtimeVersion`"],
    ["type", "`node.acceleratorType`, or `node.acceleratorConfig.type`"],
    ["topology", "`node.acceleratorConfig.topology`"],
    ["network", "`node.networkConfig.network`"],
    ["subnetwork", "`node.networkConfig.subnetwork`"],
    ["enableExternalIps", "`node.networkConfig.enableExternalIps`"],
    ["internalIps", "nothing: external IPs are off unless `node.networkConfig.enableExternalIps` is true"],
    ["range", "`node.cidrBlock`"],
    ["source", "`sourceDisk`"],
    ["dataDisk", "`node.dataDisks`"],
    ["bootDisk", "`node.bootDiskConfig`"],
    ["startupScript", '`node.metadata["startup-script"]`'],
    ["nodeCount", "`multiNodeParams.nodeCount`"],
    ["nodePrefix", "`multiNodeParams.nodeIdPrefix`"],
    ["preemptible", "`spot: true` on the request"],
    ["spot", "`spot: true` on the request"],
    ["reserved", "`guaranteed: { reserved: true }`, or `reservationName`"],
    ["reservation", "`reservationName`"],
    ["minDuration", "`guaranteed.minDuration`"],
    ["maxRunDuration", "`runDuration.maxRunDuration`"],
    ...["validUntilDuration", "validUntilTime", "validAfterDuration", "validAfterTime"].map(
        (key) => [key, `\`queueingPolicy.${key}\``] as const,
    ),
    ...["acceleratorType", "runtimeVersion", "labels", "metadata", "tags", "description", "serviceAccount"].map(
        (key) => [key, `\`node.${key}\``] as const,
    ),
]);

const OUTPUT_ONLY = new Set([
    ...["createTime", "state", "stateInitiator", "error", "nodes", "workers", "id", "health", "healthDescription"],
    ...["apiVersion", "queuedResource", "multisliceNode", "symptoms", "upcomingMaintenance", "networkEndpoints"],
    "terminationTimestamp",
]);

export function unknownKeyHint(key: string, known: string[]): string {
    const camel = camelCase(key.slice(0, 100));
    if (known.includes(camel)) return `is not an argument. Keys are camelCase: write \`${camel}\`.`;
    if (OUTPUT_ONLY.has(camel)) return "is set by Google, and cannot be asked for. Take it out.";
    const other = OTHER_NAMES.get(camel);
    if (other) return `is not an argument here. Use ${other}.`;
    const nearest = known.length > 0 ? closest(camel, known) : undefined;
    if (nearest && distance(camel, nearest) <= Math.max(2, nearest.length / 3)) {
        return `is not an argument. Did you mean \`${nearest}\`?`;
    }
    return `is not an argument. Take it out; ${known.length > 0 ? `the keys here are ${known.join(", ")}` : "this object has no keys"}.`;
}

/** Google's documentation, its marketing and gcloud each name the same generation differently. */
export const usualSpelling = (name: string): string =>
    name
        .toLowerCase()
        .replace(/[_ ]/g, "-")
        .replace(/^tpu-?(?=v\d|trillium)/, "")
        .replace(/^v5(e|-?lite(-?pod)?)\b/, "v5litepod")
        .replace(/^trillium\b/, "v6e");

/** The names that are most like a mistyped one. */
export const nearestNames = (typed: string, names: string[]): string[] =>
    sortBy(names, (name) => distance(usualSpelling(typed), usualSpelling(name))).slice(0, 3);
