import { conflicts } from "../../src/schema/conflicts";
import { formatFault } from "../../src/schema/schema";

const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };
const keys = (prefix, count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [prefix + index, "x"]));
const faultsIn = (args) => conflicts(args, { project: "demo-project", zone: "us-east5-b" }).map(formatFault);
const inZone = (node) => ({ zones: [{ zone: "us-east5-b", node }, "us-east1-d"] });

test.each([
    {
        when: "a zone adds 40 labels to 40",
        args: { node: { ...NODE, labels: keys("a", 40) }, ...inZone({ labels: keys("b", 40) }) },
        want: ["zones[0].node.labels: makes 80 keys together with node.labels, and the limit is 63. Take some out."],
    },
    {
        when: "a fallback adds the 64th label",
        args: { node: { ...NODE, labels: keys("a", 63) }, fallbacks: [{ node: { labels: keys("b", 1) } }] },
        want: [expect.stringMatching(/^fallbacks\[0\].node.labels: makes 64 keys/)],
    },
    {
        when: "a zone adds the 1,001st metadata key",
        args: { node: { ...NODE, metadata: keys("a", 1000) }, ...inZone({ metadata: keys("b", 1) }) },
        want: [expect.stringMatching(/^zones\[0\].node.metadata: makes 1001 keys/)],
    },
    {
        when: "a zone gives 63 labels other values",
        args: { node: { ...NODE, labels: keys("a", 63) }, ...inZone({ labels: keys("a", 63) }) },
        want: [],
    },
])("the keys of all layers are counted when $when", ({ args, want }) => expect(faultsIn(args)).toEqual(want));
