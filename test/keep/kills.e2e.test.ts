// `kill -9` of `keep` at each step of a heal, on the real engine. With ALL_KILLS set, each step meets each successor.
import { DESTROY, until, UP } from "../support/e2e";
import { logged } from "./engine";
import { openJobStack, SECRET } from "./jobStack";

jest.setTimeout(3_600_000);

/** Holds the reply to the next such call, which takes effect. */
function calling(method) {
    return ({ emulator }) => {
        const before = emulator.calls().length;
        const release = emulator.inject({ method, hang: true, applied: true });
        const isReached = () =>
            emulator
                .calls()
                .slice(before)
                .some((call) => call.method === method);
        return { isReached, release };
    };
}

/** Each prepares the emulator, and says when the heal has come so far. */
const STEPS = {
    "the lock is taken": ({ isLocked }) => ({ isReached: isLocked }),
    "the delete is sent": calling("DeleteQueuedResource"),
    "the submission is sent": calling("CreateQueuedResource"),
    "the request is queued": ({ emulator, project, isLocked }) => {
        emulator.configure({ autoGrant: false });
        function release() {
            emulator.configure({ autoGrant: true });
            for (const { name } of emulator.queuedResources()) emulator.grant(name);
        }
        return { isReached: () => !isLocked() && project.tpus()[0]?.state === "WAITING_FOR_RESOURCES", release };
    },
    "the grant is stored": ({ storedJob }) => ({ isReached: () => storedJob().state === "interrupted" }),
    "the job has started": ({ starts }) => ({ isReached: starts }),
};

const SUCCESSORS = {
    async keep({ cli }) {
        const keep = cli("keep");
        await until(() => /\[(started|recovered)\] train: .* is ACTIVE/.test(keep.output), keep);
        process.kill(keep.pid, "SIGTERM");
        expect((await keep.done).code).toBe(0);
    },
    up: ({ project }) => project.ok(UP),
    async destroy({ project, states, wipeWorkers }) {
        await project.ok(DESTROY);
        expect([states(), project.resources()]).toEqual([[], []]);
        wipeWorkers();
        await project.ok(UP);
    },
};

test.each([
    { shape: "one zone", isRace: false },
    { shape: "a race", isRace: true },
])("a kill at any step of a heal in $shape leaks nothing, and starts the job once", async ({ isRace }) => {
    const stack = await openJobStack({ isRace });
    const { project, cli, preempt, starts, states, isLocked } = stack;
    await stack.write().ok(UP);

    const successors = Object.keys(SUCCESSORS);
    for (const [index, step] of Object.keys(STEPS).entries()) {
        for (const successor of process.env.ALL_KILLS ? successors : [successors[(index + Number(isRace)) % 3]]) {
            const keep = cli("keep");
            await logged(keep, "is ACTIVE");
            const { isReached, release } = STEPS[step](stack);
            preempt();
            await until(isReached, keep);
            process.kill(-keep.pid, "SIGKILL");
            release?.();
            await keep.done;
            // The refresh that lent the lock ends by itself, so nobody needs `pulumi cancel`.
            await until(() => !isLocked());
            expect(project.stateText()).not.toContain(SECRET);

            await SUCCESSORS[successor](stack);
            await until(starts);
            const found = { step, successor, states: states(), starts: starts() };
            expect(found).toEqual({ step, successor, states: ["ACTIVE"], starts: "sent 100 ready\n" });
            expect(project.stateText()).not.toContain(SECRET);
        }
    }
    await project.ok([...UP, "--expect-no-changes"]);
});
