import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { preProcessFile } from "typescript";

const SRC = join(__dirname, "../src");

/** The files under src that a file imports or requires, for their types too. */
function importsOf(file) {
    const { importedFiles } = preProcessFile(readFileSync(join(SRC, file), "utf8"), true, true);
    return importedFiles
        .filter(({ fileName }) => fileName.startsWith("."))
        .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, "")))
        .flatMap((path) => [`${path}.ts`, `${path}/index.ts`].find((it) => existsSync(join(SRC, it))) ?? []);
}

function circlesIn(files, importsOf) {
    const seen = new Set();
    function walk(file, trail) {
        if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" > ")];
        if (seen.has(file)) return [];
        seen.add(file);
        return [...new Set(importsOf(file))].flatMap((next) => walk(next, [...trail, file]));
    }
    return files.flatMap((file) => walk(file, []));
}

test("a circle is found, and two ways to one file are no circle", () => {
    const graph = { a: ["b", "c"], b: ["d"], c: ["d", "e"], d: [], e: ["c"] };

    expect(circlesIn(Object.keys(graph), (file) => graph[file])).toEqual(["c > e > c"]);
});

test("no file under src imports in a circle", () => {
    const files = readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith(".ts"));

    expect(importsOf("client/endpoint.ts")).toEqual(expect.arrayContaining(["client/config.ts", "client/proxy.ts"]));
    expect(circlesIn(files, importsOf)).toEqual([]);
});
