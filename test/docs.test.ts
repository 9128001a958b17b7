import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ruleFor } from "../src/schema/fields";
import { argumentPaths } from "./support/schemaPaths";

const ROOT = join(__dirname, "..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const pagesIn = (folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
        .filter((file) => file.endsWith(".md"))
        .map((file) => `${folder}/${file}`);
const anchorOf = (heading) =>
    heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .trim()
        .replaceAll(" ", "-");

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

test.each(["README.md", ...["docs", "examples"].flatMap(pagesIn)])("the links of %s lead somewhere", (file) => {
    const broken = [...read(file).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
        const target = path ? join(dirname(file), path) : file;
        if (!existsSync(join(ROOT, target))) return true;
        return (
            anchor &&
            !read(target)
                .match(/^#+ .*/gm)
                .map(anchorOf)
                .includes(anchor)
        );
    });

    expect(broken.map(([link]) => link)).toEqual([]);
});
