import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ruleFor } from "../src/schema/fields";
import { argumentPaths } from "./support/schemaPaths";

const ROOT = join(__dirname, "..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");

test("the reference lists every argument, with what the provider does on a change", () => {
    const rows = [...read("docs/reference.md").matchAll(/^\| `([^`]+)` \| (\w+) \|/gm)];
    // These have the fields of other arguments, to which their rows point.
    const own = argumentPaths().filter(
        (path) =>
            !/^(tpu|multisliceParams|zones\.0\.node|fallbacks\.0\.\w+|node\.networkConfigs)\./.test(path.join(".")),
    );

    expect(Object.fromEntries(rows.map(([, name, change]) => [name, change]))).toMatchObject(
        Object.fromEntries(own.map((path) => [path.join(".").replaceAll(".0", "[]"), ruleFor(path).change])),
    );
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
