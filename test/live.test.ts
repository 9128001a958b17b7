import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/lib/conda";
import { open, until } from "./support/e2e";

const WHERE = ["--project", "my-project", "--zone", "us-east5-b"];
const AGREED = [...WHERE, "--accept-cost"];

/** The harness lends its environment, in which every call goes to the emulator. */
async function openCheck(emulator = {}) {
    const opened = await open({ emulator });
    const { project } = opened;
    const options = { command: process.execPath, env: { TMPDIR: project.home, GOOGLE_ZONE: "us-east1-d" } };
    const start = (args: string[]) => project.start([join(root, "test/checks/live-check.js"), ...args], options);
    const leftovers = () => readdirSync(project.home).filter((name) => name.startsWith("pulumi-tpu-live-"));
    return { ...opened, start, leftovers };
}

test("it calls nothing without a project, a zone and consent, whatever the environment holds", async () => {
    const { emulator, start } = await openCheck();

    for (const [args, message] of [
        [["--zone", "us-east5-b", "--accept-cost"], "'--project <id>' not specified"],
        [["--project", "my-project", "--accept-cost"], "'--zone <zone>' not specified"],
        [["--project", "", "--zone", "us-east5-b", "--accept-cost"], "must not be empty"],
        [WHERE, "rents a v6e-1 in us-east5-b, billed to my-project. To agree, add --accept-cost"],
    ] as [string[], string][]) {
        expect(await start(args).done).toMatchObject({ code: 1, output: expect.stringContaining(message) });
    }
    expect(emulator.calls()).toEqual([]);
});

test("it creates, updates and deletes one TPU, and leaves nothing", async () => {
    const { emulator, start, leftovers } = await openCheck();

    const result = await start(AGREED).done;

    expect(result).toMatchObject({ code: 0, output: expect.stringContaining("passed against the emulator") });
    expect(emulator.submissions()).toMatchObject([
        { name: expect.stringContaining("my-project/locations/us-east5-b") },
    ]);
    expect(emulator.calls().map(({ method }) => method)).toContain("UpdateNode");
    expect(emulator.queuedResources()).toEqual([]);
    expect(leftovers()).toEqual([]);
});

test("Ctrl-C in the queue cancels the request", async () => {
    const { emulator, states, start, leftovers } = await openCheck({ autoGrant: false });
    const run = start(AGREED);
    await until(() => states().includes("WAITING_FOR_RESOURCES"), run);

    process.kill(-run.pid, "SIGINT");

    expect(await run.done).toMatchObject({ code: 1, output: expect.stringContaining("The request is gone.") });
    expect(emulator.queuedResources()).toEqual([]);
    expect(leftovers()).toEqual([]);
});
