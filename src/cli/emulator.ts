import { Command, InvalidArgumentError, Option } from "commander";

const ANSWER_TIMEOUT_MS = 10_000;
const START_ONE = "Start an emulator with `pulumi-tpu emulator`, and export the address that it prints.";

export const SCRIPTS_RUN_HERE = "Each worker is a folder on this machine. Commands run their scripts here, as you.";

const numberUpTo =
    (most: number) =>
    (text: string): number => {
        if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
        throw new InvalidArgumentError(`Give a number from 0 to ${most}.`);
    };

interface ServeFlags {
    port: number;
    manual?: boolean;
    localWorkers?: boolean;
    loopbackWorkers?: boolean;
}

async function serve({ port, manual, localWorkers, loopbackWorkers }: ServeFlags, command: Command): Promise<void> {
    const [word] = command.args;
    if (word !== undefined) throw new Error(`unknown command '${word}'. Use grant, fail or preempt.`);
    const { startEmulator } = await import("../emulator/index.js");
    const emulator = await startEmulator({
        port,
        autoGrant: !manual,
        localWorkers,
        loopbackWorkers,
        recordCalls: false,
        // Slow enough to watch each state go by.
        timings: { queuedMs: 1000, provisioningMs: 1000 },
    }).catch((error: NodeJS.ErrnoException) => {
        throw error.code === "EADDRINUSE" ? new Error(`Port ${port} is in use. Choose another with --port.`) : error;
    });
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void emulator.close());
    if (localWorkers) console.log(SCRIPTS_RUN_HERE);
    console.log(`The TPU emulator is listening. To use it:\nexport TPU_EMULATOR_HOST=${emulator.host}`);
}

function emulatorHost(): string {
    const given = process.env.TPU_EMULATOR_HOST?.trim();
    if (!given) throw new Error(`TPU_EMULATOR_HOST is not set, so there is no emulator to steer. ${START_ONE}`);
    const host = /^(?:http:\/\/)?([^/]+:\d+)\/?$/.exec(given)?.[1];
    if (host && URL.canParse(`http://${host}`)) return host;
    throw new Error(`TPU_EMULATOR_HOST is "${given}". Set it to host:port, such as 127.0.0.1:8470.`);
}

async function sendControl(control: string, fields: object): Promise<void> {
    const host = emulatorHost();
    const reply = await fetch(`http://${host}/emulator/${control}`, {
        method: "POST",
        body: JSON.stringify(fields),
        redirect: "manual",
        signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    }).catch((cause: unknown) => {
        throw new Error(`No emulator answers at ${host} (TPU_EMULATOR_HOST). ${START_ONE}`, { cause });
    });
    const body = (await reply.json().catch(() => null)) as { error?: { message?: string } } | null;
    if (reply.ok && body) return;
    throw new Error(
        body?.error?.message ?? `The server at ${host} (TPU_EMULATOR_HOST) is not an emulator. ${START_ONE}`,
    );
}

/** A subcommand whose flags are the fields of the control of the same name. */
const steering = (control: string, done: string): Command =>
    new Command(control)
        .argument("<id>", "A queued resource's id, or its full name.")
        .action(async (id: string, flags: object) => {
            const misplaced = emulatorCommand.options.find(
                (option) => emulatorCommand.getOptionValueSource(option.attributeName()) === "cli",
            );
            if (misplaced) {
                throw new Error(
                    `${misplaced.long} is for starting an emulator. \`${control}\` uses TPU_EMULATOR_HOST.`,
                );
            }
            await sendControl(control, { id, ...flags });
            console.log(`${done} "${id}".`);
        });

export const emulatorCommand: Command = new Command("emulator")
    .description("Serve the TPU API on 127.0.0.1. The subcommands steer the emulator at TPU_EMULATOR_HOST.")
    .option("--port <number>", "The port, or 0 for any free port.", numberUpTo(65_535), 8470)
    .option("--manual", "Leave requests in the queue until `emulator grant`.")
    .option("--local-workers", "Run Commands on this machine, as you, with a home folder for each worker.")
    .addOption(
        new Option("--loopback-workers", "Give workers loopback addresses, for an sshd of your own.").conflicts(
            "localWorkers",
        ),
    )
    .allowExcessArguments()
    .action(serve)
    .addCommand(steering("grant", "Granted").description("Make a queued request ACTIVE."))
    .addCommand(
        steering("fail", "Failed")
            .description("Make a request FAILED.")
            .option("--error <name>", "Google's reason, such as stockOut or quota. Default: an internal error."),
    )
    .addCommand(
        steering("preempt", "Preempted")
            .description("Preempt an ACTIVE request.")
            .option("--slice <index>", "Preempt one slice of a multislice, which is then replaced.", numberUpTo(255)),
    );
