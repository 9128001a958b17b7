// The project that `init` writes, launched on the emulator's local workers.
const assert = require("node:assert/strict");
const { onPath } = require("./lib/conda");
const { openFirstProject } = require("../test/support/firstProject");

/** `print` gets the command that a user would type, and then each line that it prints. */
async function playJob(print) {
    if (process.platform !== "linux" || !onPath("python3"))
        return print("The training job is left out. It needs Linux and python3.");
    const { project, start } = await openFirstProject();
    try {
        print("$ npx pulumi-tpu launch --emulator --yes");
        const run = start("launch", "--emulator", "--yes");
        let shown = 0;
        function printNewLines() {
            const lines = run.output.split("\n").slice(shown, -1);
            shown += lines.length;
            for (const line of lines) print(line.replaceAll(`${project.dir}/`, ""));
        }
        const timer = setInterval(printNewLines, 100);
        const { code, output } = await run.done.finally(() => clearInterval(timer));
        printNewLines();
        assert.equal(code, 0);
        assert.match(output, /Starting at step [1-9]/);
    } finally {
        await project.dispose();
    }
}

module.exports = { playJob };
