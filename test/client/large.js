// Creates and relabels 256 slices with a 250 kB script, with the built client alone, and prints its peak memory in MB.
const { TpuApi } = require("../../dist/client/api");
const { readConfig } = require("../../dist/client/config");
const { transportTo } = require("../../dist/client/transport");
const { endpointFor } = require("../../dist/client/endpoint");
const pLimit = require("p-limit");

const LOCATION = "projects/demo-project/locations/us-east5-b";
const NAME = `${LOCATION}/queuedResources/m`;

async function main() {
    const config = readConfig();
    const newApi = () => new TpuApi(transportTo(endpointFor({}, config)), config);
    const metadata = { "startup-script": 'echo "one line of a long startup script" >> /tmp/1\n'.repeat(4902) };
    const node = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e", metadata };
    const body = { tpu: { nodeSpec: [{ parent: LOCATION, multiNodeParams: { nodeCount: 256 }, node }] } };
    const ids = Array.from({ length: 256 }, (_, index) => `m-${index}`);

    const creator = newApi();
    await creator.getOperation((await creator.createRequest(NAME, body, crypto.randomUUID())).name);
    // As in a later run, this client does not know that replies will be large.
    const api = newApi();
    const { request } = await api.pollRequest(NAME);
    const { nodes } = await api.pollNodes(LOCATION, ids);
    const limit = pLimit(4);
    const relabel = async ({ name }) => {
        const { labels } = await api.getNode(name, { whole: true });
        await api.getOperation((await api.updateNode({ name, labels: { ...labels, team: "ml" } }, ["labels"])).name);
    };
    await Promise.all(nodes.map((slice) => limit(relabel, slice)));
    const after = await api.listNodes(LOCATION);

    const whole = (slice) => slice.metadata["startup-script"] === metadata["startup-script"];
    console.log(
        JSON.stringify({
            echoed: request.tpu.nodeSpec.filter((spec) => whole(spec.node)).length,
            relabelled: after.filter((slice) => whole(slice) && slice.labels.team === "ml").length,
            peakMb: Math.round(process.resourceUsage().maxRSS / 1024),
        }),
    );
}

void main();
