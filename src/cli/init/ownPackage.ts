/** This package as a tarball. A project holds its own, so it installs the same code wherever that first came from. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createGzip } from "node:zlib";
import { pack } from "tar-stream";

export const PACKAGE_ROOT = join(__dirname, "../../..");

export const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as {
    version: string;
    files: string[];
    devDependencies: Record<string, string>;
};

export const TARBALL = `pulumi-tpu-${manifest.version}.tgz`;

/** The paths of the files in a folder and below it, from that folder. */
export const filesBelow = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true })
        .filter(({ name }) => !["node_modules", "__pycache__", "venv"].includes(name) && !name.startsWith("."))
        .flatMap((entry) =>
            entry.isDirectory()
                ? filesBelow(join(folder, entry.name)).map((path) => join(entry.name, path))
                : entry.name,
        );

/** `npm pack` would run the build, whose tools an installed package lacks. */
export function packOwnPackage(): Promise<Buffer> {
    const inFolders = manifest.files.flatMap((folder) =>
        filesBelow(join(PACKAGE_ROOT, folder)).map((path) => join(folder, path)),
    );
    const tar = pack();
    for (const path of ["package.json", "README.md", "LICENSE", ...inFolders]) {
        const file = join(PACKAGE_ROOT, path);
        tar.entry(
            { name: `package/${path}`, mode: statSync(file).mode & 0o755, mtime: new Date(0) },
            readFileSync(file),
        );
    }
    tar.finalize();
    return buffer(tar.pipe(createGzip()));
}
