import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startWorkers } from "../support/sshd";
import { startOnWorkers } from "../../src/job/runs";
import { saveArchive } from "../../src/provider/command/files";
import { contentsOf } from "../../src/ssh/copy/contents";
import { targetsOf } from "../../src/ssh/targets";

export { until } from "../support/project";

jest.setTimeout(120_000);

const original = { ...process.env };
const cleanUps = [];
let nodes = 0;

afterEach(() => {
    for (const cleanUp of cleanUps.splice(0)) cleanUp();
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, original);
});

/** Aborts when the test ends, so that a test that has timed out stops connecting. */
export function testSignal() {
    const end = new AbortController();
    cleanUps.unshift(() => end.abort());
    return end.signal;
}

/** A temporary folder with these files. */
export function folderWith(files = {}) {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-files-"));
    cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
    for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), text);
    }
    return folder;
}

export const sliceAt = (addresses, nodeId = "train") => ({
    id: String(++nodes),
    name: `projects/demo-project/locations/us-east5-b/nodes/${nodeId}`,
    workers: addresses.map((internalIp) => ({ internalIp })),
});

/** Workers at these addresses, which this process's `ssh` reaches until the test ends. */
export async function serve(addresses) {
    const workers = await startWorkers(addresses);
    cleanUps.push(() => workers.close());
    Object.assign(process.env, workers.envFor());
    return workers;
}

/** One slice of real workers, and what the library needs to reach them. */
export async function openSlice(count = 1) {
    const addresses = Array.from({ length: count }, (_, index) => `127.1.0.${index + 2}`);
    const workers = await serve(addresses);
    const reach = {
        targets: targetsOf([sliceAt(addresses)]),
        access: workers.ssh,
        pollScale: 0.03,
        signal: testSignal(),
    };
    return { workers, reach, addresses, address: addresses[0] };
}

export const FIRST = { runId: "one", number: 1, restarts: 0 };

export const runOf = (script, more = {}) => ({
    command: "train",
    id: "one",
    script,
    env: ({ index }) => ({ WORKER: String(index) }),
    ...more,
});

/** Starts a run's first attempt. */
export const start = (reach, run, options?) => startOnWorkers(reach, run, { ...FIRST, runId: run.id }, options);

export const exited = (exitCode) => ({ record: { exitCode } });

/** The `archive` of a run. */
export async function archiveOf(copy, folder) {
    const contents = await contentsOf(copy, folder);
    return { name: contents.archive, path: await saveArchive(contents) };
}

/** Bash that waits until the test writes the file. */
export const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;

/** Puts a program first on PATH. */
export function onPath(name, script) {
    const folder = folderWith();
    writeFileSync(join(folder, name), `#!/bin/bash\n${script}\n`, { mode: 0o755 });
    process.env.PATH = `${folder}:${process.env.PATH}`;
    return folder;
}
