import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { errors, startEmulator } from "../../src/emulator";
import { body, PARENT, slices } from "../emulator/fixture";

const CLI = join(__dirname, "../../dist/cli/index.js");

/** Asynchronous, as the emulator that it calls may live in this process. */
const run = (host: string | undefined, ...args: string[]) =>
    new Promise((resolve) =>
        execFile(
            process.execPath,
            [CLI, "emulator", ...args],
            { env: { TPU_EMULATOR_HOST: host } },
            (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
        ),
    );

const said = (text: string) => ({ status: 0, stdout: `${text}\n`, stderr: "" });
const refused = (text: string) => ({ status: 1, stdout: "", stderr: expect.stringContaining(text) });

test("a manual emulator on loopback addresses is steered from a shell", async () => {
    const child = spawn(process.execPath, [CLI, "emulator", "--port", "0", "--manual", "--loopback-workers"]);
    const exit = once(child, "exit");
    try {
        let host: string;
        for await (const line of createInterface(child.stdout)) if ((host = line.split("TPU_EMULATOR_HOST=")[1])) break;
        const post = (path: string, json: object) =>
            fetch(`http://${host}/${path}`, { method: "POST", body: JSON.stringify(json) });
        const read = async (path: string) => (await fetch(`http://${host}/emulator/${path}`)).json();
        for (const id of ["a", "b"])
            await post(`v2alpha1/${PARENT}/queuedResources?queuedResourceId=${id}`, body({ spec: slices(2) }));
        await post("emulator/advance", { ms: 3_600_000 });
        await post("emulator/configure", { timings: { repairMs: "Infinity" } });

        expect(await run(host, "preempt", "a")).toEqual(refused("it is WAITING_FOR_RESOURCES"));
        expect(await run(host, "grant", "a")).toEqual(said('Granted "a".'));
        expect(await run(` http://${host}/\r`, "preempt", "a", "--slice", "1")).toEqual(said('Preempted "a".'));
        expect(await run(host, "fail", "b", "--error", "stockOut")).toEqual(said('Failed "b".'));
        expect(await read("nodes")).toMatchObject([
            { state: "READY", networkEndpoints: [{ ipAddress: "127.1.0.2" }] },
            { state: "PREEMPTED" },
        ]);
        expect((await read("queuedResources"))[1].state.failedData.error).toEqual(errors.stockOut());
    } finally {
        child.kill("SIGTERM");
    }
    expect(await exit).toEqual([0, null]);
});

test("an unknown id, a port in use and an emulator that has ended are named", async () => {
    const emulator = await startEmulator();
    const { host } = emulator;
    try {
        expect(await run(host, "grant", "x")).toEqual(refused('The emulator has no queued resource "x".'));
        expect(await run(host, "--port", host.split(":")[1])).toEqual(refused("is in use. Choose another with --port"));
    } finally {
        await emulator.close();
    }
    expect(await run(host, "grant", "x")).toEqual(refused(`No emulator answers at ${host} (TPU_EMULATOR_HOST)`));
});

test("a server that is no emulator is not taken for one", async () => {
    const server = createServer((_, response) => response.end("<html>")).listen(0, "127.0.0.1");
    await once(server, "listening");
    const result = await run(`127.0.0.1:${(server.address() as AddressInfo).port}`, "grant", "a");
    server.close();
    expect(result).toEqual(refused("is not an emulator"));
});

test.each([
    { host: undefined, args: ["grant", "a"], says: "TPU_EMULATOR_HOST is not set" },
    { host: "8470", args: ["grant", "a"], says: "Set it to host:port" },
    { host: undefined, args: ["grnat", "a"], says: "unknown command 'grnat'" },
    { host: undefined, args: ["grant", "a", "--port", "1"], says: "--port is for starting an emulator" },
    { host: undefined, args: ["preempt", "a", "--slice", "x"], says: "Give a number from 0 to 255" },
])("$args with the host $host is refused", async ({ host, args, says }) => {
    expect(await run(host, ...args)).toEqual(refused(says));
});
