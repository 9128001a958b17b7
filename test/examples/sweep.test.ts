import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startCli } from "../cli/support";
import { serve } from "../ssh/support";
import { openExample } from "./example";

jest.setTimeout(900_000);

test("sweep runs nine trials once each on quota for three, and leaves only their results", async () => {
    const workers = await serve(Array.from({ length: 12 }, (_, index) => `127.2.0.${index + 2}`));
    const options = { loopbackWorkers: true, hostKey: workers.hostKey, quota: { chipsPerZone: 3 } };
    const { project, emulator, states, up } = await openExample("sweep", options);
    project.env.PULUMI_TPU_POLL_SCALE = "0.05";
    await project.ok(["config", "set", "--secret", "sshKey", "--", workers.privateKey]);
    await up({ sshUser: workers.user });
    const waiting = project.resources().filter(({ outputs }) => outputs?.state === "WAITING_FOR_QUOTA");
    expect([states().length, waiting.length]).toEqual([3, 6]);

    const { code, output } = await startCli(project, "keep", "--until-done", "--destroy").done;

    expect({ code, output }).toEqual({ code: 0, output: expect.not.stringMatching(/\[(gave-up|restarted|failed)\]/) });
    expect([states(), project.tpus(), emulator.submissions().length]).toEqual([[], [], 9]);
    const results = join(project.dir, "results");
    expect(readdirSync(results).filter((name) => name.startsWith("lr-"))).toHaveLength(9);
    const result = JSON.parse(readFileSync(join(results, "lr-0.1-seed-2/0/result.json"), "utf8"));
    expect(result).toMatchObject({ learning_rate: 0.1, seed: 2 });
    const history = JSON.parse((await startCli(project, "history", "--json").done).stdout);
    expect(history.map(({ outcome }) => outcome)).toEqual(Array(9).fill("succeeded"));
});
