// `keep --until-done` on the real engine, with real workers.
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { CLI } from "../cli/support";
import { serve } from "../ssh/support";
import { until, UP } from "../support/e2e";
import { logged, openForKeep, tpuNamed } from "./engine";

const ADDRESSES = ["127.1.0.2", "127.1.0.3", "127.1.0.4"];
const RUN = "cat code.txt >> starts; until test -e code; do sleep 0.1; done; exit $(cat code)";

async function openJob() {
    const workers = await serve(ADDRESSES);
    const opened = await openForKeep({ loopbackWorkers: true, hostKey: workers.hostKey });
    const { emulator, program, path } = opened;
    const args = JSON.stringify({ copy: { "./code.txt": "code.txt" }, run: RUN, detach: true, ssh: workers.ssh });
    writeFileSync(path("code.txt"), "sent\n");
    await program(`${tpuNamed("train")} new tpu.Command("job", { tpu: train, ...${args} });`).ok(UP);
    const address = () => emulator.nodes()[0]?.networkEndpoints?.[0]?.ipAddress;
    function preempt() {
        workers.preempt(address());
        emulator.preempt("train");
    }
    return { ...opened, workers, address, preempt, starts: () => address() && workers.read(address(), "starts") };
}

test("a job outlives preemptions, edits and a kill of `keep`, starts once on each TPU, and gives the TPU back", async () => {
    const { workers, emulator, keep, path, address, preempt, starts, states, isLocked } = await openJob();
    // As on another machine than the one that ran `up`, only the worker has the files.
    rmSync(join(workers.envFor().XDG_CACHE_HOME, "pulumi-tpu/archives"), { recursive: true });
    writeFileSync(path("code.txt"), "edited\n");
    const first = keep("--until-done", "--destroy");
    await logged(first, "is ACTIVE");
    preempt();
    await workers.listen(ADDRESSES);
    await logged(first, "[recovered]");
    expect(await until(starts)).toBe("sent\n");

    preempt();
    await workers.listen(ADDRESSES);
    await until(() => emulator.submissions().length === 3 && isLocked(), first);
    process.kill(-first.pid, "SIGKILL");
    const second = keep("--until-done", "--destroy");
    await until(starts, second);
    const last = address();
    workers.write(last, "code", "0");

    const { code, output } = await second.done;
    expect(output).toMatch(/\[done\] train: job: worker 0: exited with 0[^]*\[destroyed\]/);
    expect([code, states(), emulator.submissions().length, workers.read(last, "starts")]).toEqual([0, [], 3, "sent\n"]);
});

test("the keep-systemd example posts a missing archive, a job's restart after a reboot, and its failure", async () => {
    const { workers, start, path, address, starts, states } = await openJob();
    rmSync(join(workers.envFor().XDG_CACHE_HOME, "pulumi-tpu/archives"), { recursive: true });
    writeFileSync(path("code.txt"), "edited\n");
    for (const file of readdirSync(workers.home(address()), { recursive: true }))
        if (/\/archive\.[^/]*$/.test(file)) rmSync(join(workers.home(address()), file));
    const posts = [];
    const chat = createServer(async (request, response) =>
        response.end(String(posts.push((await json(request)).text))),
    );
    await once(chat.unref().listen(0, "127.0.0.1"), "listening");
    const example = join(__dirname, "../../examples/keep-systemd");
    copyFileSync(join(example, "notify.js"), path("notify.js"));
    const [, line] = /^ExecStart=(.*)$/m.exec(readFileSync(join(example, "pulumi-tpu-keep.service"), "utf8"));
    const command = line.replace("node_modules/.bin/pulumi-tpu", `node "${CLI}"`);
    const run = start("/bin/sh", ["-c", command], { WEBHOOK_URL: `http://127.0.0.1:${chat.address().port}` });
    await logged(run, "are not on this machine");
    writeFileSync(path("code.txt"), "sent\n");

    await until(starts, run);
    workers.reboot(address());
    await workers.listen(ADDRESSES);
    await until(() => starts() === "sent\nsent\n", run);
    workers.write(address(), "code", "3");
    const { code, output } = await run.done;
    expect(output).toMatch(/\[gave-up\] train: The TPU's work has failed. job: worker 0: exited with 3/);
    expect([code, states()]).toEqual([1, []]);
    expect(posts).toContain("train: gave-up. The TPU's work has failed. job: worker 0: exited with 3.");
    expect(posts).toHaveLength(output.match(/Z \[/g).length);
    chat.close();
});
