/** The stack, through Pulumi's Automation API. */
import { execFile } from "node:child_process";
import { addAbortListener } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import * as automation from "@pulumi/pulumi/automation";
import { STOP_FILE_VARIABLE } from "../../schema/contract";
import type { Resource } from "./graph";
import { reveal } from "./secrets";
import { RunFailure, SIGINT } from "./world";
import type { Run, Stack, Step } from "./world";

type Options = Pick<automation.UpOptions, "target" | "targetDependents" | "parallel" | "onEvent" | "signal" | "color">;

/** Pulumi's default can be as low as four, and each wait in the queue holds one. */
const LEAST_PARALLEL = 16;

/** The SDK's message holds all that the command printed, which for an export is the stack's secrets. */
function failureOf(error: unknown, diagnostics: string[] = []): RunFailure {
    const { message } = error as Error;
    const printed =
        message.match(/^error: .*/gm) ?? /Command (failed|was killed) with [^:\n]*/.exec(message)?.slice(0, 1);
    const reasons = diagnostics.length > 0 ? diagnostics : (printed ?? ["Pulumi's answer could not be read."]);
    return new RunFailure(
        [...new Set(reasons)].map((reason) =>
            stripVTControlCharacters(reason)
                .replace(/^error: /, "")
                .trim(),
        ),
        error instanceof automation.ConcurrentUpdateError,
    );
}

async function drive(
    workspace: automation.Workspace,
    { targets, withDependents, stop, endWaits, onDone }: Run,
    command: (options: Options) => Promise<unknown>,
): Promise<Step[]> {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-keep-"));
    const stopFile = (workspace.envVars[STOP_FILE_VARIABLE] = join(folder, "stop"));
    const cancel = new AbortController();
    const steps: Step[] = [];
    const diagnostics: string[] = [];
    let started = false;
    let summarized = false;

    function passOnStop(): void {
        if (stop.aborted || endWaits?.aborted) writeFileSync(stopFile, "");
        // An interrupt kills an engine that has not started, with the lock held. A second one makes it forget its creates.
        if (stop.aborted && started && stop.reason !== SIGINT) cancel.abort();
    }

    function onEvent(event: automation.EngineEvent): void {
        if (event.resourcePreEvent) steps.push(event.resourcePreEvent.metadata);
        if (event.resOutputsEvent) onDone?.(event.resOutputsEvent.metadata);
        if (event.diagnosticEvent?.severity === "error") diagnostics.push(event.diagnosticEvent.message);
        summarized ||= event.summaryEvent !== undefined;
        if (started || !event.preludeEvent) return;
        started = true;
        passOnStop();
    }

    const listeners = [stop, endWaits ?? []].flat().map((signal) => addAbortListener(signal, passOnStop));
    try {
        await command({
            target: targets,
            targetDependents: withDependents,
            parallel: Math.max(targets.length, LEAST_PARALLEL),
            color: "never",
            signal: cancel.signal,
            onEvent,
        });
    } catch (error) {
        throw failureOf(
            error,
            diagnostics.filter((text) => !/^(update|preview) failed$/.test(text.trim())),
        );
    } finally {
        for (const listener of listeners) listener[Symbol.dispose]();
        rmSync(folder, { recursive: true, force: true });
    }
    // The SDK follows a log file, and can miss its end.
    return summarized ? steps : [];
}

export async function openStack(name: string): Promise<Stack & { mask(text: string): string }> {
    const workspace = await automation.LocalWorkspace.create({ workDir: process.cwd() }).catch((error: unknown) => {
        throw new Error(`Could not run \`pulumi\`. Check that it is on PATH. ${failureOf(error).message}`);
    });
    // Every command names its stack. Selecting it would also redirect the user's own next `pulumi` in this folder.
    workspace.selectStack = () => Promise.resolve();
    const stack = await automation.Stack.select(name, workspace);
    let mask = (text: string): string => text;

    return {
        mask: (text) => mask(text),
        async resources() {
            const exported = await stack.exportStack().catch((error: unknown) => Promise.reject(failureOf(error)));
            const state = reveal((exported.deployment as { resources?: Resource[] } | undefined)?.resources ?? []);
            mask = state.mask;
            return state.resources;
        },
        async editState(edit) {
            try {
                // The SDK's export reveals the secrets, and its import would write them to a temporary file.
                const args = ["stack", "export", "--non-interactive", "--stack", name];
                const { stdout } = await promisify(execFile)("pulumi", args, { maxBuffer: Infinity });
                const state = JSON.parse(stdout) as { version: number; deployment: { resources?: Resource[] } };
                edit(state.deployment.resources ?? []);
                await stack.importStack(state);
            } catch (error) {
                throw failureOf(error);
            }
        },
        async preview(run) {
            const steps = await drive(workspace, run, (options) => stack.preview(options));
            if (steps.length === 0) throw new RunFailure(["Pulumi's preview could not be read."]);
            return steps;
        },
        up: (run) => drive(workspace, run, (options) => stack.up({ ...options, message: "pulumi-tpu keep" })),
        destroy: (run) => drive(workspace, run, (options) => stack.destroy({ ...options, message: "pulumi-tpu keep" })),
    };
}
