import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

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

// The provider's tests show what each of these changes does.
test.each([
    ["zone", "replace"],
    ["spot", "replace"],
    ["waitFor", "setting"],
    ["node.acceleratorType", "replace"],
    ["node.runtimeVersion", "replace"],
    ["node.labels", "update"],
    ["node.metadata", "update"],
    ["node.networkConfig.network", "replace"],
    ["node.networkConfig.enableExternalIps", "update"],
    ["node.dataDisks[].sourceDisk", "update"],
])("the reference says that a change of %s is a %s", (argument, change) => {
    expect(read("docs/reference.md")).toContain(`\n| \`${argument}\` | ${change} |`);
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
