import { execFile } from "node:child_process";
import { version } from "../../package.json";
import { startEmulator } from "../../src/emulator";
import { CLI } from "./support";

let emulator;

/** Fails the command if it loads what it has no use for. */
const LEAN = `data:text/javascript,import { createRequire } from "node:module";
    process.on("exit", () => Object.keys(createRequire("/").cache).some((file) => /@grpc|@pulumi|google-gax/.test(file)) && (process.exitCode = 9));`;

const cli = (args, env = {}) =>
    new Promise((resolve) => {
        const options = { cwd: "/", env: { TPU_EMULATOR_HOST: emulator.host, PULUMI_TPU_POLL_SCALE: "0.1", ...env } };
        execFile(process.execPath, ["--import", LEAN, CLI, ...args], options, (error, stdout, stderr) =>
            resolve({ code: error?.code ?? 0, stdout, stderr }),
        );
    });

async function submit(zone, id, node, terms = {}, spec = { nodeId: id }) {
    const parent = `projects/demo/locations/${zone}`;
    const nodeSpec = [{ parent, ...spec, node: { runtimeVersion: "v2-alpha-tpuv6e", ...node } }];
    const body = { tpu: { nodeSpec }, ...terms };
    const path = `/v2alpha1/${parent}/queuedResources`;
    expect(await emulator.request({ method: "POST", path, query: { queuedResourceId: id }, body })).toMatchObject({
        status: 200,
    });
}

beforeAll(async () => {
    emulator = await startEmulator({ autoGrant: false, pageSize: 2, timings: { creatingMs: 0 } });
    await submit(
        "us-east5-b",
        "b",
        { acceleratorType: "v6e-8", labels: { "pulumi-stack": "dev", "pulumi-project": "ml" } },
        { spot: {} },
    );
    await submit("us-east5-b", "a", { acceleratorType: "v5p-16" }, {}, { multiNodeParams: { nodeCount: 2 } });
    await submit("europe-west4-a", "c", { acceleratorType: "v6e-4" });
    await submit("asia-east1-c", "hidden", { acceleratorType: "v6e-4" });
    emulator.grant("b");
    emulator.fail("c");
    emulator.configure({ unreachableZones: ["asia-east1-c"] });
});
afterAll(() => emulator.close());

test("list shows all zones, with totals, dead requests, and the zones that did not answer", async () => {
    const { code, stdout, stderr } = await cli(["list"], { GOOGLE_PROJECT: "demo", GOOGLE_ZONE: "us-east5-b" });
    expect([code, ...stderr.split("\n")]).toEqual([
        1,
        `note: TPU_EMULATOR_HOST is set, so this talks to the emulator at ${emulator.host}.`,
        "error: These zones did not answer, and are left out: asia-east1-c.",
        "",
    ]);
    expect(
        stdout
            .replace(/ \d+s +/g, " 1s   ")
            .split("\n")
            .slice(0, 9),
    ).toEqual([
        "ID  ZONE            STATE                  TYPE    TIER       CHIPS  AGE  STACK   NOTE",
        "c   europe-west4-a  FAILED                 v6e-4   on-demand  4      1s   -       holds quota",
        "a   us-east5-b      WAITING_FOR_RESOURCES  v5p-16  on-demand  16     1s   -       -",
        "b   us-east5-b      ACTIVE                 v6e-8   spot       8      1s   ml/dev  -",
        "",
        "Project demo in the zones that answered: 3 requests, 28 chips",
        "  active: 1 request, 8 chips",
        "  waiting: 1 request, 16 chips",
        "  dead, holding quota: 1 request, 4 chips",
    ]);
});

test("list --json gives data alone, and reads flags as people paste them", async () => {
    const { stdout } = await cli(["list", "--json", "--project", "projects/Demo ", "--zone", "zones/US-EAST5-B"]);
    const common = { zone: "us-east5-b", createTime: expect.stringMatching(/^20.*Z$/) };
    expect(JSON.parse(stdout)).toEqual([
        { ...common, id: "a", state: "WAITING_FOR_RESOURCES", acceleratorType: "v5p-16", tier: "on-demand", chips: 16 },
        {
            ...common,
            id: "b",
            state: "ACTIVE",
            acceleratorType: "v6e-8",
            tier: "spot",
            chips: 8,
            stack: "dev",
            pulumiProject: "ml",
        },
    ]);
});

test.each([
    { args: ["list"], says: "Add --project, or export GOOGLE_PROJECT" },
    { args: ["list", "--project", "a/b"], says: '--project "a/b": is not a project id' },
    { args: ["list", "--project", "demo", "--zone", "us-east5"], says: "is a region" },
    { args: ["list", "--project", "demo", "--zone", "asia-east1-c"], says: "asia-east1-c is unreachable" },
    { args: ["status"], says: "There is no Pulumi project in /" },
    { args: ["status", "--stack", ""], says: "--stack is empty" },
])("$args is refused", async ({ args, says }) => {
    expect(await cli(args)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(says) });
});

test("--version prints the package's", async () => {
    expect(await cli(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
});
