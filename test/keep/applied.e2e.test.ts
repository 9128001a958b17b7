// P9 on the real engine: a heal gives what was last applied, whatever has become of the program.
import { rmSync, writeFileSync } from "node:fs";
import { DESTROY, until, UP } from "../support/e2e";
import { logged } from "./engine";
import { openJobStack, SECRET } from "./jobStack";

const AS_APPLIED = "sent 100 ready\n";

test.each(["JavaScript", "Python"])(
    "a job in %s is healed while its program is edited, and deleted",
    async (language) => {
        const { project, workers, write, cli, path, programFile, preempt, starts, address, states } =
            await openJobStack({ language });
        await write().ok(UP);
        write({ steps: "draft", where: { zone: "us-east1-d" } });
        writeFileSync(path("code.txt"), "draft");
        const keep = cli("keep");
        await logged(keep, "is ACTIVE");
        expect(starts()).toBe(AS_APPLIED);

        preempt();
        await logged(keep, "[recovered]");
        expect(await until(starts)).toBe(AS_APPLIED);

        for (const file of [programFile, path("code.txt")]) rmSync(file);
        preempt();
        await logged(keep, "[recovered]", 2);
        expect(await until(starts)).toBe(AS_APPLIED);
        process.kill(keep.pid, "SIGTERM");
        expect([(await keep.done).code, states()]).toEqual([0, ["ACTIVE"]]);
        expect(keep.output + project.stateText()).not.toContain(SECRET);

        writeFileSync(path("code.txt"), "sent");
        await write().ok([...UP, "--expect-no-changes"]);
        expect((await cli("logs", "job").done).stdout).toBe("the token is [secret]\n");
        await write({ hasJob: false }).ok(UP);
        await until(() => workers.processes(address()).length === 0);
        expect(starts()).toBe(AS_APPLIED);
    },
);

test("`keep` follows an `up` beside it, and never undoes a `destroy`", async () => {
    const { project, emulator, write, cli, preempt, starts, states } = await openJobStack();
    /** `keep` holds the lock for moments, and a user who meets it tries again. */
    async function patiently(args) {
        let result;
        do result = await project.run(args);
        while (result.code !== 0 && result.output.includes("locked"));
        expect(result).toMatchObject({ code: 0 });
    }
    await write().ok(UP);
    const keep = cli("keep", "--until-done", "--destroy");
    await logged(keep, "is ACTIVE");

    write({ steps: "200" });
    await patiently(UP);
    await until(() => starts() === `${AS_APPLIED}sent 200 ready\n`, keep);

    // Both go for the same loss.
    preempt();
    await patiently(UP);
    preempt();
    await until(starts, keep);
    expect([starts(), states(), emulator.submissions().length]).toEqual(["sent 200 ready\n", ["ACTIVE"], 3]);

    preempt();
    await patiently(DESTROY);
    expect([(await keep.done).code, states(), project.resources()]).toEqual([0, [], []]);
    expect(keep.output).toContain("Someone else has taken the TPU out of the stack.");
});
