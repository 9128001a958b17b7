/** The real world of `keep`: the stack through the `pulumi` command, Google, and the workers. */
import { isDeepStrictEqual } from "node:util";
import { readConfig } from "../../client/config";
import { endpointFor } from "../../client/endpoint";
import { Failure } from "../../client/failure";
import type { Judgement } from "../../job/verdict";
import { sentenceOf } from "../../job/words";
import { openCommand } from "../../provider/command/state";
import { isArchiveLost, judgeLastRun } from "../../provider/command/status";
import { Inspector } from "../../provider/request/report/inspect";
import { openStack } from "../../stack";
import type { Log } from "./log";
import { Pulumi } from "./pulumi";
import type { JobReport, Snapshot, World } from "./world";

function jobReportOf({ verdict, workers }: Judgement): JobReport {
    const text = sentenceOf(workers);
    if (verdict === "stalled" || verdict === "ended") return { state: "failed", text };
    return { state: verdict === "preempted" || verdict === "superseded" ? "unknown" : verdict, text };
}

export async function connect(name: string | undefined, log: Log): Promise<{ world: World; state: Snapshot }> {
    const stack = await openStack(name);
    const pulumi = await new Pulumi(stack.name).open();
    let [state, environment] = [stack.state, await stack.environment()];
    log.mask = (text) => environment.mask(state.mask(text));

    /** Google's library and gcloud read the process's own variables. Each call throws for a malformed one. */
    function openInspector(): Inspector {
        Object.assign(process.env, environment.env);
        endpointFor({}, readConfig());
        return new Inspector(readConfig());
    }
    let inspector = openInspector();
    let renewal: Promise<void> | undefined;
    async function renew(): Promise<void> {
        environment = await stack.environment();
        if (!isDeepStrictEqual({ ...process.env }, environment.env)) inspector = openInspector();
    }

    /** The token that an ESC environment gives expires, and `pulumi` would get a new one for each run. */
    async function withLogin<T>(read: () => Promise<T>): Promise<T> {
        const before = inspector;
        try {
            return await read();
        } catch (error) {
            if (!(error instanceof Failure) || error.kind !== "login") throw error;
            await (renewal ??= renew().finally(() => (renewal = undefined)));
            if (inspector === before) throw error;
            return read();
        }
    }

    const world: World = {
        stack: {
            engine: pulumi.engine,
            read: async () => (state = await stack.read()),
            run: (run) => pulumi.run(run),
            edit: (change) => pulumi.edit(change),
            succeededAt: (timesMs) => pulumi.succeededAt(timesMs),
        },
        inspect: (outputs, fresh) => withLogin(() => inspector.inspect(outputs, fresh)),
        async inspectJob({ outputs = {}, inputs }) {
            const command = openCommand(outputs, inputs);
            const api = inspector.apiFor(command.__program?.identity ?? {});
            return jobReportOf(
                await judgeLastRun({ api, config: readConfig(), program: command.__program ?? {} }, command),
            );
        },
        isArchiveLost: ({ outputs = {}, inputs }) => isArchiveLost(openCommand(outputs, inputs)),
        emit: (event, message, tpu) => log.emit(event, message, tpu),
        note: (message) => log.note(message),
        pollScale: readConfig().pollScale,
    };
    return { world, state };
}
