import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ruleFor } from "../src/schema/fields";
import { statusOf } from "../src/provider/rules/status";
import { argumentPaths } from "./support/schemaPaths";

const ROOT = join(__dirname, "..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const reference = read("docs/reference.md");
const rowsOf = (text) => [...text.matchAll(/^\| `([^`]+)` +\| (.*?) +\|/gm)].map(([, name, second]) => [name, second]);

test("the reference lists every argument and no other, with what a change does", () => {
    // These repeat other arguments, and are described in prose.
    const own = argumentPaths().filter(([key]) => !["tpu", "multisliceParams"].includes(key));
    const shown = own.map((path) => {
        const name = path.join(".").replace(/^(zones|node\.networkConfigs)\..*/, "$1");
        return [name.replaceAll(".0.", "[]."), ruleFor(name.split(".")).change];
    });

    expect(Object.fromEntries(rowsOf(reference.split("## Spelling")[0]))).toEqual(Object.fromEntries(shown));
});

test("the reference lists every output", () => {
    const state = { state: "FAILED", stateInitiator: "SERVICE", failedData: { error: { code: 8 } } };
    const outputs = Object.keys(statusOf({ name: "q", request: { name: "q", state }, nodes: [] }, String));

    expect(rowsOf(reference.split("## Outputs")[1].split("##")[0]).map(([name]) => name)).toEqual(outputs);
});

test("every argument has hover text", () => {
    const types = ["args", "nodeArgs", "inputTypes"].map((file) => read(`src/resources/${file}.ts`)).join("");
    const documented = [...types.matchAll(/\*\/\n +(\w+)\??:/g)].map(([, name]) => name);

    expect(
        argumentPaths()
            .flat()
            .filter((key) => key !== 0 && !documented.includes(key)),
    ).toEqual([]);
});

test.each(["README.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)])(
    "the links of %s lead somewhere",
    (file) => {
        const broken = [...read(file).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
            const target = path ? join(dirname(file), path) : file;
            if (!existsSync(join(ROOT, target))) return true;
            return anchor && !new RegExp(`^#+ ${anchor.replaceAll("-", "[ -]")}$`, "im").test(read(target));
        });

        expect(broken.map(([link]) => link)).toEqual([]);
    },
);
