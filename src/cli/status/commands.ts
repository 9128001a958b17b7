/** Asks the workers how the stack's detached commands are. */
import once from "lodash/once";
import { hasRunOn, lastTpuOf, openCommand, statusOfLastRun, summarize } from "../../provider/command/status";
import type { Google } from "../../provider/request/report/inspect";
import { nameIn, type ProgramFacts } from "../../schema/contract";
import { leaves } from "../../schema/json";
import type { Stack } from "../../stack";
import { find, isCommand, type Resource } from "../../stack/graph";
import type { Row } from "./rows";

const ANSWER_LIMIT_MS = 5000;

type Result = Awaited<ReturnType<typeof statusOfLastRun>>[number];

export interface CommandReport {
    name: string;
    state: "running" | "succeeded" | "failed" | "stopped" | "lost" | "not-started" | "unknown";
    workers: { worker: number; state: Result["state"]; exitCode?: number }[];
    /** For people. */
    note?: string;
}

/** The first that holds for any worker stands for all. A job that has failed on one worker is lost on the others too. */
const VERDICTS: [CommandReport["state"], (result: Result) => boolean][] = [
    ["failed", (result) => result.state === "exited" && result.code !== 0],
    ["lost", ({ state }) => state === "lost"],
    ["stopped", ({ state }) => state === "stopped"],
    ["running", ({ state }) => state === "running"],
    ["unknown", ({ state }) => state === "unreachable" || state === "failed"],
    ["not-started", ({ state }) => state === "not-started"],
    ["succeeded", ({ state }) => state === "exited"],
];

function verdictOf(results: Result[]): Omit<CommandReport, "name"> {
    const [state] = VERDICTS.find(([, holds]) => results.some(holds)) ?? ["lost"];
    const lines = summarize(results);
    const reasons = new Set(results.flatMap((result) => ("reason" in result ? result.reason : [])));
    const isPlain = lines.length <= 1 && ["running", "succeeded"].includes(state);
    return {
        state,
        workers: results.map((result) => ({
            worker: result.target.index,
            state: result.state,
            exitCode: result.state === "exited" ? result.code : undefined,
        })),
        note: isPlain || lines.length === 0 ? undefined : [`${lines.join("; ")}.`, ...reasons].join(" "),
    };
}

const stateOf = ({ outputs = {}, inputs }: Resource): ReturnType<typeof openCommand> => openCommand(outputs, inputs);

/** A secret that is still encrypted reads as an empty text. */
const lacksSecrets = ({ outputs, inputs }: Resource): boolean =>
    leaves([outputs?.ssh, inputs?.ssh, outputs?.workers]).some(([, value]) => value === "");

/** The detached commands of each row. A command that cannot be asked says so, and hides no other. */
export async function commandsOf(
    { apiFor, config }: Google,
    stack: Pick<Stack, "state" | "read">,
    rows: Row[],
): Promise<Map<Row, CommandReport[]>> {
    const decrypt = once(() => stack.read());

    async function ask(resource: Resource, row: Row): Promise<Omit<CommandReport, "name">> {
        const stored = stateOf(resource);
        if (row.state === "UNREADABLE" || row.state === "TAKEN") return { state: "unknown", workers: [] };
        const hasEnded = row.nodes.length === 0 && !row.waitingSince && lastTpuOf(stored)?.name === row.name;
        if (hasEnded) return { state: "lost", workers: [] };
        if (!hasRunOn(stored, row)) {
            const note =
                row.nodes.length > 0 ? "The command has not run on these nodes. `pulumi up` starts it." : undefined;
            return { state: "not-started", workers: [], note };
        }
        const { resources, mask } = stack.state.encrypted && lacksSecrets(resource) ? await decrypt() : stack.state;
        const api = apiFor((resource.outputs?.__program as ProgramFacts | undefined)?.identity ?? {});
        const command = stateOf(find(resources, resource.urn) ?? resource);
        const verdict = verdictOf(await statusOfLastRun({ api, config }, command, ANSWER_LIMIT_MS));
        return { ...verdict, note: verdict.note && mask(verdict.note) };
    }

    const detached = stack.state.resources.filter(
        (resource) => isCommand(resource) && !resource.delete && stateOf(resource).detach,
    );
    const rowOf = (command: Resource): Row | undefined =>
        rows.find(({ name }) => name === lastTpuOf(stateOf(command))?.name) ??
        rows.find(({ urn }) => (command.propertyDependencies?.tpu ?? command.dependencies)?.includes(urn));
    const reportOn = async (command: Resource, row: Row): Promise<CommandReport> => ({
        name: nameIn(command.urn),
        ...(await ask(command, row).catch(({ message }: Error) => ({
            state: "unknown" as const,
            workers: [],
            note: message,
        }))),
    });
    const reports = rows.map(async (row) => {
        const own = detached.filter((command) => rowOf(command) === row);
        return [row, await Promise.all(own.map((command) => reportOn(command, row)))] as const;
    });
    return new Map(await Promise.all(reports));
}
