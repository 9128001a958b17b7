import { outputOfWorkers } from "../../src/job/output";
import { reportsOfWorkers } from "../../src/job/runs";
import { judge } from "../../src/job/verdict";

/** The built-in two minutes become 1.2 seconds. */
export const judged = async (reach, runId = "one") =>
    judge({ runId, answers: await reportsOfWorkers(reach, "train"), pollScale: 0.01 });

export const statesOf = async (reach) => (await judged(reach)).workers.map(({ state }) => state);

/** Asks until the run is no longer running. */
export async function verdictAtEnd(reach) {
    for (;;) {
        const { verdict } = await judged(reach);
        if (verdict !== "running") return verdict;
        await new Promise((resolve) => setTimeout(resolve, 200));
    }
}

export async function linesOf(reach, follow = false, chunks = []) {
    await outputOfWorkers(reach, "train", { runId: "one", follow, onData: (_, data) => void chunks.push(data) });
    return Buffer.concat(chunks).toString().replace(/\n$/, "").split("\n");
}
