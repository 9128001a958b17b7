/** `launch --emulator`: its emulator and its stack. */
import { readConfig } from "../../client/config";
import { pause } from "../../client/limits";
import { startEmulator, type Emulator } from "../../emulator";
import { EMULATOR_STACK } from "../../job/results/trial";
import { listStacks, type Stack } from "../../stack";
import { pulumiText } from "../../stack/pulumi";
import { SCRIPTS_RUN_HERE } from "../emulator";
import { requestsWithRunningJob } from "./tpus";

/** An end is then final after six seconds, in place of two minutes. */
const POLL_SCALE = "0.05";
/** With the reads of the stack around it, this is long enough for a small job to save a checkpoint. */
const PREEMPT_AFTER_MS = 1000;
/** A job may print nothing. */
const OUTPUT_WAIT_MS = 10_000;

/** The stack gets the configuration of the selected stack, which stays selected. */
async function prepareStack(): Promise<void> {
    const stacks = await listStacks();
    const own = stacks.find(({ name }) => name.split("/").at(-1) === EMULATOR_STACK);
    const selected = stacks.find((stack) => stack.current && stack !== own);
    if (!own) await pulumiText(["stack", "init", EMULATOR_STACK], ["--no-select"]);
    if (selected) await pulumiText(["config", "cp"], [`--stack=${selected.name}`, `--dest=${EMULATOR_STACK}`]);
}

/** Points this process at an emulator. It starts one, and gives it, unless TPU_EMULATOR_HOST names one. */
export async function startEmulation(say: (text: string) => void): Promise<Emulator | undefined> {
    const { emulatorHost, defaults } = readConfig();
    const timings = { queuedMs: 1000, provisioningMs: 1000 };
    const own = emulatorHost ? undefined : await startEmulator({ localWorkers: true, recordCalls: false, timings });
    process.env.TPU_EMULATOR_HOST = own?.host ?? emulatorHost;
    process.env.GOOGLE_PROJECT = defaults.project ?? "demo-project";
    process.env.PULUMI_TPU_POLL_SCALE ||= POLL_SCALE;
    await prepareStack();
    if (own) say(`Started an emulator, with TPU_EMULATOR_HOST=${own.host}. ${SCRIPTS_RUN_HERE}`);
    return own;
}

/** Shows whether the job resumes. It waits for the first output, which the loss would take. A job that has ended is left alone. */
export async function preemptOnce(
    emulator: Emulator,
    stack: Stack,
    firstOutput: Promise<void> | undefined,
    signal: AbortSignal,
    say: (text: string) => void,
): Promise<void> {
    await Promise.race([firstOutput, pause(OUTPUT_WAIT_MS, signal)]);
    await pause(PREEMPT_AFTER_MS, signal);
    const [busy] = (await requestsWithRunningJob(stack)).filter(({ tier }) => tier === "spot");
    if (!busy || signal.aborted) return;
    emulator.preempt(busy.name);
    say(`The emulator preempts "${busy.tpu}" once, to show whether the job resumes.`);
}
