// Histories of the model, played on the simulated engine and then on the real one, which must do the same.
// REPLAY_RUNS=40 plays more, and REPLAY_SEED others.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { difference, maxBy, uniq } from "lodash";
import { errors } from "../../src/emulator";
import { history } from "../model/histories";
import { record, summarize } from "../model/recording";
import { open, until } from "../support/e2e";

const numRuns = Number(process.env.REPLAY_RUNS ?? 2);
const seed = Number(process.env.REPLAY_SEED ?? 1);
const MAX_COMMANDS = process.env.REPLAY_RUNS ? 8 : 4;

const TYPES = { claim: "Claim", queuedResource: "QueuedResource" };

function urnOf(stack, key) {
    const [name, kind = "queuedResource"] = key.split(" ");
    return `urn:pulumi:${stack}::app::pulumi-nodejs:dynamic/tpu:${TYPES[kind]}::${name}`;
}

const sourceOf = (entries) =>
    Object.entries(entries)
        .map(([name, { args, options }]) => {
            const { customTimeouts } = options;
            return `new tpu.QueuedResource("${name}", ${JSON.stringify(args)}, ${JSON.stringify({ customTimeouts })});`;
        })
        .join("\n");

function deploymentOf(project, stack) {
    const file = join(project.home, "state", ".pulumi", "stacks", "app", `${stack}.json`);
    return JSON.parse(readFileSync(file, "utf8")).checkpoint.latest ?? {};
}

/** The answered calls of the provider, from the engine's own log of them. */
function providerCalls(file) {
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    return lines.flatMap((line) => {
        const { method, request, progress } = JSON.parse(line);
        const [, verb] = /ResourceProvider\/(Check|Diff|Create|Read|Update|Delete)$/.exec(method) ?? [];
        const [, type, name] = /tpu:(\w+)::(\w+)$/.exec(request?.urn) ?? [];
        if (!verb || !name || progress === "request_started") return [];
        return `${verb.toLowerCase()} ${name}${type === "Claim" ? " claim" : ""}`;
    });
}

async function runCommand({ project, emulator }, { stack, verb, entries, options, kill }) {
    const log = join(project.home, "calls.json");
    rmSync(log, { force: true });
    if (entries) project.program(sourceOf(entries));
    const flags = [
        ...(options.target ?? []).flatMap((key) => ["--target", urnOf("*", key)]),
        ...(options.replace ?? []).flatMap((key) => ["--replace", urnOf(stack, key)]),
        ...(options.refresh ? ["--refresh"] : []),
        ...(options.clearPendingCreates ? ["--clear-pending-creates"] : []),
    ];
    const before = emulator.calls().length;
    const release = kill && emulator.inject({ ...kill, hang: true, error: errors.unavailable() });
    const env = { PULUMI_DEBUG_GRPC: log };
    const run = project.start([verb, "--yes", "--skip-preview", "--stack", stack, ...flags], { env });
    if (kill) {
        const isHeld = ({ method }, index) => index >= before && method === kill.method;
        await until(() => emulator.calls().some(isHeld), run);
        process.kill(-run.pid, "SIGKILL");
        await run.done;
        await project.ok(["cancel", "--yes", "--stack", stack]);
        release();
    }
    const { code, output } = await run.done;
    return { ok: code === 0, calls: providerCalls(log), output };
}

async function replay({ options, actions }) {
    const opened = await open({ emulator: options });
    const { project, emulator } = opened;
    if (actions.some(({ stack, to }) => (to ?? stack) === "other"))
        await project.ok(["stack", "init", "other", "--no-select"]);
    /** The real claims' tokens, by the simulated ones. */
    const tokens = new Map();
    const faults = [];

    for (const [index, recorded] of actions.entries()) {
        const text = JSON.stringify(recorded).replace(/\b[0-9a-f]{12}\b/g, (token) => tokens.get(token) ?? token);
        const action = JSON.parse(text);
        if (action.control) {
            const result = await emulator[action.control](...action.args);
            if (action.control === "inject") faults.push(result);
            continue;
        }
        const { stack, to } = action;
        const { ok, calls, output } = to
            ? await project
                  .ok([
                      "state",
                      "move",
                      "-y",
                      "--source",
                      stack,
                      "--dest",
                      to,
                      ...action.keys.map((key) => urnOf(stack, key)),
                  ])
                  .then(() => ({ ok: true, calls: [] }))
            : await runCommand(opened, action);
        faults.splice(0).forEach((end) => end());

        const deployment = deploymentOf(project, stack);
        for (const [urn, token] of Object.entries(recorded.tokens ?? {})) {
            const claim = deployment.resources?.find((resource) => resource.urn === urn);
            if (claim) tokens.set(token, claim.id.slice(-12));
        }
        const found = summarize({ ok, calls, deployment, emulator });
        try {
            expect(found).toEqual(recorded.summary);
        } catch (error) {
            const told = actions.slice(0, index + 1).map((each) => JSON.stringify({ ...each, summary: undefined }));
            throw new Error([error.message, ...told, output].join("\n"), { cause: error });
        }
    }
}

/** What the engine did in each command, whatever the resources are called. */
const kindsIn = ({ actions }) =>
    actions
        .filter(({ summary }) => summary)
        .map(({ verb, options = {}, kill, summary: { ok, calls, state } }) =>
            JSON.stringify([verb, options.target?.length, options.clearPendingCreates, kill, ok, calls, state])
                .replace(/tpu\d+/g, "")
                .replace(/, [A-Z_]+/g, ""),
        );

const chosen = [];

// The real engine is slow, so of many histories it gets those that show the most that is new.
beforeAll(async () => {
    const recordings = [];
    for (const drawn of fc.sample(history, { seed, numRuns: numRuns * 20 }))
        recordings.push(await record(drawn, MAX_COMMANDS));
    while (chosen.length < numRuns) {
        const shown = chosen.flatMap(kindsIn);
        chosen.push(maxBy(recordings, (recording) => difference(uniq(kindsIn(recording)), shown).length));
    }
});

test.each([...Array(numRuns).keys()])("history %i has the same calls, state and requests on both engines", (number) =>
    replay(chosen[number]),
);
