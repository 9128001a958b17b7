// Measures each goal beside its baseline, in one run. An argument picks the measures whose names hold it.
const { availableParallelism, cpus, totalmem } = require("node:os");

const MEASURES = {
    ...require("./waiting"),
    ...require("./keep"),
    ...require("./keepEngine"),
    ...require("./engine"),
    ...require("./ssh"),
    ...require("./copy"),
    ...require("./evidence"),
    ...require("./python"),
};

async function main() {
    console.log(
        `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}\n`,
    );
    console.log("| Measure | Ours | Baseline | Goal | Met |\n|---|---|---|---|---|");
    for (const [name, measure] of Object.entries(MEASURES)) {
        if (!name.includes(process.argv[2] ?? "")) continue;
        for (const { what, ours, baseline, goal, met } of await measure()) {
            console.log(`| ${what} | ${ours} | ${baseline} | ${goal} | ${met ? "yes" : "NO"} |`);
        }
    }
}

main().catch((error) => {
    console.error(error);
    process.exit(1);
});
