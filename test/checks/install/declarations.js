// Run in a program's folder: checks our declarations with the compiler that Pulumi uses there, the project's own or
// else the SDK's 3.8. Pulumi reports only the program's errors, so a declaration that it cannot read goes unseen.
const assert = require("node:assert/strict");
const { createRequire } = require("node:module");
const { dirname, join, resolve } = require("node:path");

const local = createRequire(resolve("package.json"));
const ts = local(process.argv[2] === "own" ? "typescript" : "@pulumi/pulumi/vendor/typescript@3.8.3/typescript.js");
const library = dirname(local.resolve("pulumi-tpu/package.json"));
const { exports: entries } = local("pulumi-tpu/package.json");

// `./provider` is for the stub in a stack's state, and no program imports it.
const roots = [".", "./emulator", "./testing"].map((entry) => join(library, entries[entry].types));
const program = ts.createProgram(roots, {
    strict: true,
    target: ts.ScriptTarget.ES2020,
    moduleResolution: ts.ModuleResolutionKind.NodeJs,
    types: [],
});
const files = program.getSourceFiles();
const faults = [
    ...program.getOptionsDiagnostics(),
    ...files
        .filter(({ fileName }) => fileName.startsWith(join(library, "dist")))
        .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
];
const host = { getCanonicalFileName: String, getCurrentDirectory: () => library, getNewLine: () => "\n" };
assert(faults.length === 0, `TypeScript ${ts.version}:\n${ts.formatDiagnostics(faults, host)}`);

const foreign = files.find(({ fileName }) => /node_modules\/(zod|@google-cloud|google-[\w-]+)\//.test(fileName));
assert(!foreign, `The public declarations reach ${foreign?.fileName}.`);
console.log(ts.version);
