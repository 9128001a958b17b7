// A data folder that an earlier build has written, as the command line shows it once the stack is gone.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { CLI } from "../cli/support";
import savedLogs from "../fixtures/saved-logs-1.json";
import { folderWith } from "../ssh/support";

/** No `pulumi` is on its PATH. */
function cli(...args) {
    const files = Object.entries(savedLogs).map(([path, text]) => [join(".pulumi-tpu/jobs", path), text]);
    const cwd = folderWith({ "Pulumi.yaml": "name: app\nruntime: nodejs\n", ...Object.fromEntries(files) });
    return spawnSync(process.execPath, [CLI, ...args, "--stack", "test"], {
        cwd,
        env: { PATH: cwd },
        encoding: "utf8",
    });
}

test("the history of format 1 opens whole", () => {
    const place = { command: "trainer/job", tpu: "tpu", zone: "us-east5-b", acceleratorType: "v4-16", tier: "spot" };
    expect(JSON.parse(cli("history", "--json").stdout)).toEqual([
        {
            ...place,
            attempt: 1,
            startTime: "2026-12-31T14:16:34.320Z",
            endTime: "2026-12-31T14:16:35.092Z",
            chipHours: 0.0017,
            outcome: "failed",
        },
        {
            ...place,
            attempt: 2,
            startTime: "2026-12-31T14:16:36.939Z",
            endTime: "2026-12-31T14:16:39.584Z",
            chipHours: 0.0059,
            outcome: "preempted",
        },
    ]);
});

test.each([
    { shows: "the latest attempt", flags: [], want: "step 1 on worker 0: 损失 0.5\n" },
    { shows: "the worker that failed first", flags: ["--attempt", "1"], want: "worker 1 has the key [secret]\n" },
    { shows: "a chosen worker", flags: ["--attempt", "1", "--worker", "0"], want: "worker 0 has the key [secret]\n" },
])("`logs` shows $shows of format 1", ({ flags, want }) => {
    expect(cli("logs", ...flags)).toMatchObject({ status: 0, stdout: want });
});
