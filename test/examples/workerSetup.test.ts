import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "../../scripts/lib/conda";
import { NO_CHANGE, until } from "../support/e2e";
import { expectNoWarning, openExample } from "./example";

/** Puts a gcloud first on PATH that only records its arguments. Gives a function that reads them. */
function standInForGcloud(project) {
    const [bin, log] = [join(project.home, "bin"), join(project.home, "gcloud.log")];
    const record = `require("fs").appendFileSync(${JSON.stringify(log)}, JSON.stringify(process.argv.slice(2)) + "\\n")`;
    mkdirSync(bin);
    writeFileSync(log, "");
    writeFileSync(join(bin, "gcloud"), `#!/usr/bin/env node\n${record};\n`, { mode: 0o755 });
    project.env.PATH = bin + delimiter + project.env.PATH;
    return () =>
        readFileSync(log, "utf8")
            .split("\n")
            .slice(0, -1)
            .map((line) => JSON.parse(line));
}

test("worker-setup runs its command once on each TPU: the first, a replacement, and one that `keep` got", async () => {
    const { project, emulator, states, up } = await openExample("worker-setup");
    const calls = standInForGcloud(project);
    const request = () => emulator.queuedResources()[0].name;

    await up({ setup: `echo "$HOME" && echo 'done'` });
    const call = [
        ...["compute", "tpus", "tpu-vm", "ssh", emulator.nodes()[0].name.split("/").at(-1)],
        ...["--project=demo-project", "--zone=us-east5-b", "--worker=all", "--quiet"],
        `--command=echo "$HOME" && echo 'done'`,
    ];
    expect(calls()).toEqual([call]);
    await project.ok(NO_CHANGE);

    emulator.preempt(request());
    await up();
    expect(calls()).toEqual([call, call]);

    const healed = join(project.home, "healed");
    const flags = ["--stack", "test", "--until", `test -e '${healed}'`];
    const keep = project.start([join(root, "dist/cli/index.js"), "keep", ...flags], { command: process.execPath });
    emulator.preempt(request());
    await until(() => calls().length === 3, keep);
    writeFileSync(healed, "");

    expect(await keep.done).toMatchObject({ code: 0 });
    expectNoWarning(keep);
    expect(calls()).toEqual([call, call, call]);
    expect(emulator.submissions()).toHaveLength(3);
    expect(states()).toEqual(["ACTIVE"]);
});
