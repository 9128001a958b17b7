import { once } from "node:events";
import { createServer } from "node:http";
import { addForward } from "../../src/cli/ssh/flags";
import { startShell } from "../../src/cli/ssh/shell";
import { withRouter } from "../../src/ssh/routes";
import { openSlice, until, waitFor } from "../ssh/support";

async function listen() {
    const server = createServer((_, response) => response.end("board"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { port: server.address().port, close: () => once(server.close(), "close") };
}

test("-L takes OpenSSH's form or a port alone, and nothing else", () => {
    expect(addForward(" 6006", ["1:host:2"])).toEqual(["1:host:2", "6006:localhost:6006"]);
    expect(() => addForward("6006:6006")).toThrow("PORT:HOST:PORT");
});

test("ssh -L reaches a port through the worker", async () => {
    const { workers, reach } = await openSlice();
    const [board, free] = [await listen(), await listen()];
    await free.close();
    const [target] = reach.targets;

    const text = await withRouter(reach.access, async (router) => {
        const forward = `${free.port}:127.0.0.1:${board.port}`;
        const shell = startShell(await router(target), `echo yes >open; ${waitFor("done")}`, [forward]);
        try {
            await until(() => workers.read(target.internalIp, "open"));
            return await (await fetch(`http://127.0.0.1:${free.port}`)).text();
        } finally {
            workers.write(target.internalIp, "done");
            shell.kill();
            await board.close();
        }
    });

    expect(text).toBe("board");
});
