import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errors } from "../../src/emulator";
import { openState, STATE_VERSION } from "../../src/provider/rules/state";
import { DESTROY, open, until, UP } from "../support/e2e";

const FIXTURES = join(__dirname, "..", "fixtures");
const files = readdirSync(FIXTURES).filter((file) => /^state-\d+\.json$/.test(file));

test("there is a fixture of the current state format", () => {
    expect(files).toContain(`state-${STATE_VERSION}.json`);
});

test.each(files)(
    "%s opens: the ACTIVE request is untouched, the queued one resumed, and only the failed one replaced",
    async (file) => {
        const { nowMs, program, submissions, state } = JSON.parse(readFileSync(join(FIXTURES, file), "utf8"));
        const timings = { creatingMs: 0, suspendingMs: 0, deletingMs: 0, queuedMs: 0, provisioningMs: 0 };
        const { project, emulator, states } = await open({ emulator: { now: () => nowMs, autoGrant: false, timings } });
        for (const { name, body } of submissions) {
            const [parent, queuedResourceId] = name.split("/queuedResources/");
            await emulator.request({
                method: "POST",
                path: `/v2alpha1/${parent}/queuedResources`,
                query: { queuedResourceId },
                body,
            });
        }
        emulator.grant(submissions.find(({ name }) => name.includes("/active-")).name);
        emulator.fail("failed", errors.stockOut());
        writeFileSync(join(project.dir, "state.json"), JSON.stringify(state));
        await project.ok(["stack", "import", "--file", "state.json"]);

        const run = project.program(program).start(UP);
        await until(() => /queued updating/.test(run.output), run);
        emulator.configure({ autoGrant: true });
        const { code, output } = await run.done;

        expect([code, states()]).toEqual([0, ["ACTIVE", "ACTIVE", "ACTIVE"]]);
        expect(output).toMatch(/~ 1 updated\s+\+-1 replaced\s+2 changes\. 5 unchanged/);
        expect(emulator.submissions().slice(3)).toMatchObject([{ name: expect.stringMatching(/failed$/) }]);

        await project.ok(DESTROY);
        expect(states()).toEqual([]);
    },
);

test("state of a newer format is refused, saying to upgrade", () => {
    expect(() => openState({ __version: STATE_VERSION + 1 })).toThrow("Upgrade pulumi-tpu.");
});
