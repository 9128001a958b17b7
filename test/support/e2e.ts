import { engineVersion } from "../../scripts/lib/engine";
import { Project } from "./project";
import { startEmulator } from "../../src/emulator";

export { DESTROY, NO_CHANGE, REFRESH, signalIfRunning, until, UP } from "./project";

jest.setTimeout(300_000);

const opened = [];

afterEach(async () => {
    for (const { project, emulator } of opened.splice(0)) {
        await project.dispose();
        await emulator.close();
    }
});

/** An emulator, and a project whose real engine runs the built package against it. Both end with the test. */
export async function open({ emulator: emulatorOptions = {}, ...projectOptions } = {}) {
    const emulator = await startEmulator(emulatorOptions);
    const project = await Project.create({ emulatorHost: emulator.host, ...projectOptions });
    opened.push({ project, emulator });
    const states = () => emulator.queuedResources().map(({ state }) => state.state);
    return { project, emulator, states };
}

export const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };

/** The source of one resource: a spot v6e-8 in us-east5-b, unless `args` say otherwise. `opts` is source too. */
export const declare = (name, args = {}, opts = "{}") =>
    `new tpu.QueuedResource("${name}", ${JSON.stringify({ zone: "us-east5-b", spot: true, node: NODE, ...args })}, ${opts});\n`;

/** A test of a feature that the engine has from `version` on. On an older engine, it counts as skipped. */
export function testFrom(version, name, body) {
    const hasFeature = engineVersion().localeCompare(version, "en", { numeric: true }) >= 0;
    (hasFeature ? test : test.skip)(`${name} (from Pulumi ${version})`, body);
}
