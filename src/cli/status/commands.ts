/** Asks the workers how the stack's detached commands are. */
import once from "lodash/once";
import { recordIn } from "../../job/answer";
import type { Judgement, Verdict, WorkerStanding } from "../../job/verdict";
import { sentenceOf } from "../../job/words";
import { finalVerdictOf, openCommand, type CommandState } from "../../provider/command/state";
import { hasRunOn, judgeLastRun } from "../../provider/command/status";
import type { Google } from "../../provider/request/report/inspect";
import { leaves } from "../../schema/json";
import type { Stack } from "../../stack";
import { displayName, find, isCommand, type Resource } from "../../stack/graph";
import type { Row } from "./rows";

const ANSWER_LIMIT_MS = 5000;

export interface CommandReport {
    name: string;
    state: Exclude<Verdict, "preempted" | "superseded"> | "stopped" | "not-started";
    workers: { worker: number; state: string; exitCode?: number }[];
    /** Since any worker printed. */
    printedAgoMs?: number;
    /** For people. */
    note?: string;
}

function workerReport({ answer, state }: WorkerStanding): CommandReport["workers"][number] {
    const worker = answer.target.index;
    if (state === "unknown") return { worker, state: "unreachable" };
    if (state === "failed" || state === "succeeded")
        return { worker, state: "exited", exitCode: recordIn(answer)?.exitCode };
    return { worker, state: state === "replaced" ? "stopped" : state };
}

function reportOf({ verdict, workers, printedAgoMs }: Judgement): Omit<CommandReport, "name"> {
    const isPlain = workers.every(
        ({ state, answer }) =>
            state === verdict && (state === "succeeded" || (state === "running" && !recordIn(answer)?.leftovers)),
    );
    return {
        state: verdict === "preempted" ? "lost" : verdict === "superseded" ? "stopped" : verdict,
        workers: workers.map(workerReport),
        printedAgoMs,
        note: isPlain ? undefined : sentenceOf(workers),
    };
}

const storedIn = ({ outputs = {}, inputs }: Resource): CommandState => openCommand(outputs, inputs);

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
        const stored = storedIn(resource);
        if (row.state === "UNREADABLE" || row.state === "TAKEN") return { state: "unknown", workers: [] };
        const hasEnded = row.nodes.length === 0 && !row.waitingSince && stored.__run?.tpu.name === row.name;
        if (hasEnded) return { state: finalVerdictOf(stored)?.verdict ?? "lost", workers: [] };
        if (!hasRunOn(stored, row)) {
            const note =
                row.nodes.length > 0 ? "The command has not run on these nodes. `pulumi up` starts it." : undefined;
            return { state: "not-started", workers: [], note };
        }
        const { resources, mask } = stack.state.encrypted && lacksSecrets(resource) ? await decrypt() : stack.state;
        const program = stored.__program ?? {};
        const reader = {
            api: apiFor(stored.__program?.identity ?? {}),
            config,
            program,
            readResources: () => Promise.resolve(resources),
        };
        const command = storedIn(find(resources, resource.urn) ?? resource);
        // `status` cannot see the lock, and a run that we have stopped is best called just that.
        const report = reportOf(await judgeLastRun(reader, command, { limitMs: ANSWER_LIMIT_MS, isStackLocked: true }));
        return { ...report, note: report.note && mask(report.note) };
    }

    const detached = stack.state.resources.filter(
        (resource) => isCommand(resource) && !resource.delete && storedIn(resource).detach,
    );
    const rowOf = (command: Resource): Row | undefined =>
        rows.find(({ name }) => name === storedIn(command).__run?.tpu.name) ??
        rows.find(({ urn }) => (command.propertyDependencies?.tpu ?? command.dependencies)?.includes(urn));
    const reportOn = async (command: Resource, row: Row): Promise<CommandReport> => ({
        name: displayName(stack.state.resources, command.urn),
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
