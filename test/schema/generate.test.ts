import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { modelOf } from "../../generator/model";
import { about, field, flag, list, object } from "../../src/schema/shapes";
import { duration, name, oneOf } from "../../src/schema/values";

const ROOT = join(__dirname, "../..");
const generate = (root, ...flags) =>
    spawnSync(process.execPath, [join(root, "generator"), ...flags], { encoding: "utf8" });

test("nothing that is generated is stale", () => {
    expect(generate(ROOT, "--check")).toMatchObject({ stderr: "", status: 0 });
});

test("a field added to one file makes the check fail, and is then typed, compared and documented", () => {
    const copy = mkdtempSync(join(tmpdir(), "generate-"));
    const read = (file) => readFileSync(join(copy, file), "utf8");
    try {
        for (const path of ["src", "generator", "docs", ".prettierrc.json", "package.json"])
            cpSync(join(ROOT, path), join(copy, path), { recursive: true });
        symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
        const source = read("src/schema/nodeSchema.ts");
        const edited = source.replace("nodeSchema = object({", '$& turbo: flag("Whether it is fast."),');
        writeFileSync(join(copy, "src/schema/nodeSchema.ts"), edited);

        expect(generate(copy, "--check")).toMatchObject({ status: 1, stderr: expect.stringContaining("is stale") });
        expect(generate(copy).status).toBe(0);

        expect(read("src/schema/generated/fields.ts")).toContain('turbo: "replace"');
        expect(read("src/resources/generated/args.ts")).toMatch(
            /Whether it is fast\.[\s*]+Changing it replaces the request\.[\s*]+@default false\s+\*\/\s+turbo\?: Optional<boolean>;/,
        );
        expect(read("docs/reference.md")).toContain("| `node.turbo` | replace | `false` | Whether it is fast. |");
    } finally {
        rmSync(copy, { recursive: true });
    }
});

test("the model of another resource is plain data", () => {
    const ssh = object({ key: field(name, { doc: "A key.", secret: true }), quiet: flag("Quiet.", "setting") });
    const schema = object({
        run: about(name, { doc: "A script.", example: "ls" }),
        limit: about(duration.optional(), { doc: "A limit.", change: "update" }),
        modes: field(list(oneOf(["A", "B"]), 2), "Modes."),
        ssh: field(ssh, "SSH."),
    });

    const model = modelOf(schema, "CommandArgs", "A command.");

    expect(JSON.parse(JSON.stringify(model))).toEqual(model);
    expect(model.fields).toMatchObject([
        { key: "run", type: { kind: "string" }, required: true, change: "replace", example: "ls" },
        { key: "limit", type: { kind: "duration" }, required: false, change: "update" },
        { key: "modes", type: { kind: "list", maxItems: 2, item: { kind: "enum", values: ["A", "B"] } } },
        {
            change: undefined,
            type: { name: "SshArgs", fields: [{ secret: true }, { change: "setting", default: false }] },
        },
    ]);
});

test.each([
    [{ a: name }, "a: has no `doc`."],
    [{ a: field(z.date(), "A.") }, "a: the generator has no kind for zod's date."],
    [{ a: field(object({ a: field(object({}), "B.") }), "A.") }, "a.a: another type is named AArgs."],
])("a schema that cannot be described is refused by path: %#", (shape, want) => {
    expect(() => modelOf(object(shape), "X", "X.")).toThrow(want);
});
