import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startEmulator } from "../../src/emulator";
import { sshTargetsOf } from "../../src/provider/command/workers";

/** Gives each test of the file an emulator with local workers, in a cache folder of its own. */
export function withLocalWorkers() {
    const local = {
        cache: "",
        emulator: undefined,
        targetsOf: (node, args = {}) => ({
            ...sshTargetsOf({ config: { emulatorHost: local.emulator.host } }, { nodes: [node] }, args),
            retryMs: 0,
        }),
        /** The two workers of a new TPU. */
        async grant(id, args = {}) {
            const { emulator } = local;
            const parent = "projects/demo-project/locations/us-east5-b";
            const node = { acceleratorType: "v4-16", runtimeVersion: "tpu-ubuntu2204-base" };
            const body = { tpu: { nodeSpec: [{ parent, nodeId: id, node }] } };
            const path = `/v2/${parent}/queuedResources`;
            await emulator.request({ method: "POST", path, query: { queuedResourceId: id }, body });
            emulator.grant(id);
            const granted = await emulator.request({ method: "GET", path: `/v2/${parent}/nodes/${id}` });
            return local.targetsOf(granted.body, args);
        },
    };
    beforeEach(async () => {
        local.cache = process.env.XDG_CACHE_HOME = mkdtempSync(join(tmpdir(), "pulumi-tpu-local-"));
        local.emulator = await startEmulator({ localWorkers: true });
    });
    afterEach(async () => {
        await local.emulator.close();
        rmSync(local.cache, { recursive: true });
    });
    return local;
}
