import { controlsOf } from "./controls";
import { NEEDS_LINUX, startLocalWorkers } from "./local-workers";
import { EmulatorOptions } from "./options";
import { Service } from "./service";
import { Emulator } from "./types";

export { defaultAcceleratorTypes, defaultRuntimeVersions } from "./api/accelerators";
export { createEmulator } from "./core";
export { errors } from "./errors";
export * from "./options";
export * from "./resources";
export * from "./types";

/**
 * Starts the Cloud TPU API on a loopback port: gRPC (v2alpha1) and REST (v2 and v2alpha1). The same port serves
 * the controls below `/emulator/`.
 *
 * @example
 * const emulator = await startEmulator({ autoGrant: false });
 * process.env.TPU_EMULATOR_HOST = emulator.host;
 */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
    if (options.localWorkers && process.platform !== "linux") throw new Error(NEEDS_LINUX);
    const service = new Service(options);
    // Loaded on demand, as gRPC and the protos take far longer than all the rest. `import()` fails under jest.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { listen } = require("./transport/listen") as typeof import("./transport/listen");
    const emulator = { ...controlsOf(service), ...(await listen(service)) };
    if (!options.localWorkers) return emulator;

    try {
        const workers = startLocalWorkers(service.world, emulator.host);
        service.beforeReply = workers.update;
        return { ...emulator, close: () => emulator.close().then(workers.close) };
    } catch (error) {
        await emulator.close();
        throw error;
    }
}
