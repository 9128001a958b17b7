// Workers in memory. They keep the record that `job/worker/program.ts` keeps, and a script only takes time and exits.
const { AsyncLocalStorage } = require("node:async_hooks");

const CONNECTION_MS = 200;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Holds the `Workers` of the running simulation, and `alive`, which makes a killed process's calls hang. */
const currentProcess = new AsyncLocalStorage();

/** The first word of a script names it. */
const nameOf = (script) => script.trim().split(/\s/)[0];

class Workers {
    /** Each start of a script on a worker, in order. */
    starts = [];
    /** By a script's name: `{ ms, code, times }`. Otherwise a job runs for ever, and a set-up succeeds in two seconds. */
    scripts = {};
    /** By a TPU's id. */
    silent = new Set();
    connections = 0;
    #records = new Map();

    constructor(emulator) {
        this.emulator = emulator;
    }

    /** The starts whose scripts are at work on a TPU that is alive. */
    running(name) {
        return this.starts.filter((it) => it.name === name && this.#isRunning(it) && this.#nodeOf(it.slice));
    }

    startsOf(name) {
        return this.starts.filter((it) => it.name === name);
    }

    exit(name, code, index) {
        for (const start of this.running(name).filter((it) => index === undefined || it.index === index))
            Object.assign(start, { code, endMs: Date.now() });
    }

    /** From now on the script prints nothing. */
    hang(name) {
        for (const start of this.running(name)) start.printedMs = Date.now();
    }

    reboot(tpu, index) {
        for (const start of this.starts.filter((it) => it.tpu === tpu && (index === undefined || it.index === index))) {
            if (this.#isRunning(start)) start.endMs = Infinity;
            start.hasRebooted = true;
        }
    }

    #isRunning = ({ endMs, stop, hasRebooted }) => Date.now() < endMs && !stop && !hasRebooted;

    #nodeOf = (slice) => this.emulator.nodes().find(({ id, state }) => id === slice && state === "READY");

    isReachable({ slice }) {
        return !!this.#nodeOf(slice.id) && !this.silent.has(slice.name.split("/").at(-1));
    }

    #report(record) {
        if (!record) return "version=none";
        const { id, attempt, restarts, stop, startMs, endMs, code, printedMs = Date.now(), hasRebooted } = record;
        const hasEnded = endMs <= Date.now();
        const fields = {
            ...{ version: this.#versionOf(record), now: Date.now() / 1000, run: id, attempt, restarts, stop },
            ...{
                id: startMs / 1000,
                output: Math.min(printedMs, endMs) / 1000,
                boot: 1,
                this_boot: hasRebooted ? 2 : 1,
            },
            ...(hasEnded && { code, exit: endMs / 1000 }),
            ...(hasEnded && code !== 0 && { tail: btoa("Traceback\nValueError: bad shape\n") }),
            ...(this.#isRunning(record) && { alive: 1 }),
        };
        return Object.entries(fields)
            .map(([key, value]) => `${key}=${value ?? ""}`)
            .join(" ");
    }

    #versionOf = (record) => (record ? `${record.id}.${record.attempt}.${record.stop}` : "none");

    #stop(key, { id }, next) {
        const record = this.#records.get(key) ?? { id, attempt: 0, restarts: 0, startMs: Date.now(), endMs: Infinity };
        if (this.#isRunning(record)) record.endMs = Infinity;
        this.#records.set(key, Object.assign(record, { stop: `yes,${next}` }));
    }

    #start(key, { slice, index }, { id, attempt, restarts, script, variables, detach }) {
        const name = nameOf(script);
        const given = this.scripts[name];
        const { ms = detach ? Infinity : 2000, code = 0 } = given && !(given.times-- <= 0) ? given : {};
        const where = { slice: slice.id, tpu: slice.name.split("/").at(-1), index };
        const record = { name, script, variables, ...where, id, attempt, restarts, code };
        this.starts.push(Object.assign(record, { startMs: Date.now(), endMs: Date.now() + ms }));
        this.#records.set(key, record);
    }

    /** Gives whether the connection lasted until the report. */
    async serve(target, { program, onReply }, signal) {
        const { action, variables } = JSON.parse(program);
        const { name, id, attempt, restarts, seen } = variables;
        const key = `${target.slice.id} ${name}`;
        const held = this.#records.get(key);
        const mayAct = !seen || seen === this.#versionOf(held);
        const holdsAttempt = held && held.id === id && held.attempt === attempt && !held.stop;
        if (action === "stop") this.#stop(key, variables, "");
        if (mayAct && !holdsAttempt && (action === "makeWay" || (action === "start" && held)))
            this.#stop(key, variables, [id, attempt, restarts].join());
        if (action === "start" && mayAct && !holdsAttempt) this.#start(key, target, variables);
        if ((action === "start" && mayAct) || action === "await") {
            await onReply("started", "");
            while (!variables.is_left_running && this.#isRunning(this.#records.get(key))) {
                await sleep(500);
                if (signal?.aborted || !this.isReachable(target)) return false;
            }
        }
        await onReply("report", this.#report(this.#records.get(key)));
        return true;
    }
}

function sessionWith(target, { signal, retryMs = 300_000 }) {
    const { workers, alive } = currentProcess.getStore();
    let failingSinceMs;
    const line = { isOver: () => false, hangUp() {} };
    return {
        target,
        connect: alive(async (exchangeFor) => {
            workers.connections++;
            await sleep(CONNECTION_MS);
            const isOpen = !signal?.aborted && workers.isReachable(target);
            return isOpen && (await workers.serve(target, exchangeFor(line), signal)) ? undefined : { kind: "network" };
        }),
        resetPatience: () => (failingSinceMs = undefined),
        pause: () => sleep(3000),
        async waitOrFail() {
            if (!signal?.aborted && Date.now() - (failingSinceMs ??= Date.now()) < retryMs) return sleep(3000);
            return { state: "unreachable", reason: "Connection timed out.", isMisconfigured: false };
        },
    };
}

const nothing = async () => undefined;

/** What takes the place of the connections, and of the saving of logs, which needs a disk and a real clock. By module. */
const STAND_INS = {
    "job/worker/program": { workerProgram: (action, variables) => JSON.stringify({ action, variables }) },
    "ssh/fanOut": {
        fanOut: (workers, work) =>
            Promise.all(
                workers.targets.map(async (target) => ({ ...(await work(sessionWith(target, workers))), target })),
            ),
    },
    "provider/command/evidence": { saveLastRun: nothing, saveLastRunOrWarn: nothing },
    "job/saved/attempts": {
        noteAnswers: nothing,
        noteFinalOutcome: nothing,
        lastSavedAttempt: () => undefined,
        savedNumbers: () => [],
    },
};

module.exports = { currentProcess, sleep, STAND_INS, Workers };
