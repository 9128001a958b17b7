// Runs the whole kill matrix, or the cases whose names hold the first argument.
const { availableParallelism } = require("node:os");
const { killAndCarryOn, moments, sequels } = require("../support/kills");

const cases = moments
    .flatMap((moment) => sequels.map((sequel) => [moment, sequel]))
    .filter((pair) => pair.join(" ").includes(process.argv[2] ?? ""));
const tally = { passed: 0, failed: 0 };

async function work() {
    for (let next; (next = cases.shift());) {
        const error = await killAndCarryOn(...next).catch((error) => error);
        tally[error ? "failed" : "passed"]++;
        console.log(
            `${error ? "FAIL" : "ok  "}  killed while ${next[0]}, then ${next[1]}${error ? `\n${error.stack}` : ""}`,
        );
    }
}

Promise.all(Array.from({ length: availableParallelism() }, work)).then(() => {
    console.log(`${tally.passed} passed, ${tally.failed} failed`);
    process.exitCode = tally.failed > 0 || tally.passed === 0 ? 1 : 0;
});
