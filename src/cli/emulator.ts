import { Command, InvalidArgumentError } from "commander";

function parsePort(text: string): number {
    if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
    throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

async function serve({ port }: { port: number }): Promise<void> {
    const { startEmulator } = await import("../emulator/index.js");
    // Slow enough to watch each state go by.
    const emulator = await startEmulator({
        port,
        recordCalls: false,
        timings: { queuedMs: 1000, provisioningMs: 1000 },
    });
    console.log(`The TPU emulator is listening. To use it:\nexport TPU_EMULATOR_HOST=${emulator.host}`);
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void emulator.close());
}

export const emulatorCommand = new Command("emulator")
    .description("serve the TPU API on 127.0.0.1, granting every request within seconds")
    .option("--port <number>", "the port; 0 takes a free one", parsePort, 8470)
    .action(serve);
