/** The files of a new project. */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import pick from "lodash/pick";
import { dump } from "js-yaml";
import { LOCAL_BACKEND } from "../../stack/localSettings";
import type { InitOptions } from "./choices";
import { filesBelow, manifest, PACKAGE_ROOT, TARBALL } from "./ownPackage";

export const STACK = "dev";

/** What the templates have, so that each is a program as it stands. */
const TEMPLATE = { zone: '"us-east5-b"', type: '"v6e-16"' };

const IGNORED = [
    "# The stack's state and passphrase. Do not delete this folder while a TPU exists.",
    ".pulumi/",
    "",
    ...[".pulumi-tpu/", "Pulumi.emulator.yaml", "results/", "node_modules/", "venv/", "sdks/", "__pycache__/"],
];

function templatesIn(name: string, into = ""): [path: string, text: string][] {
    const folder = join(PACKAGE_ROOT, "templates", name);
    return filesBelow(folder).map((path) => [join(into, path), readFileSync(join(folder, path), "utf8")]);
}

/** A name that both Pulumi and npm take. */
const projectName = (folder: string): string =>
    (
        basename(folder)
            .toLowerCase()
            .match(/[a-z\d]+/g) ?? ["tpu-job"]
    )
        .join("-")
        .slice(0, 60);

/** Each file's path and text. */
export function projectFiles(folder: string, { language, project, zone, type }: InitOptions): Record<string, string> {
    const name = projectName(folder);
    const isPython = language === "python";
    const runtime = isPython ? { name: "python", options: { toolchain: "pip", virtualenv: "venv" } } : "nodejs";
    // A later @pulumi/pulumi than ours needs Node 22.
    const tools = pick(manifest.devDependencies, "@pulumi/pulumi", isPython ? [] : ["typescript", "@types/node"]);
    const npmPackage = {
        name,
        private: true,
        main: isPython ? undefined : "index.ts",
        dependencies: { ...tools, "pulumi-tpu": `file:${TARBALL}` },
    };
    const program = templatesIn(language).map(([path, text]): [string, string] => [
        path,
        text.replace(TEMPLATE.zone, JSON.stringify(zone)).replace(TEMPLATE.type, JSON.stringify(type)),
    ]);
    return {
        "Pulumi.yaml": dump({ name, runtime, backend: { url: LOCAL_BACKEND } }),
        ...(project && { [`Pulumi.${STACK}.yaml`]: dump({ config: { "gcp:project": project } }) }),
        "package.json": `${JSON.stringify(npmPackage, null, 4)}\n`,
        ".gitignore": `${IGNORED.join("\n")}\n`,
        ...(isPython && { "requirements.txt": "pulumi>=3.220.0,<4\n" }),
        ...Object.fromEntries([...program, ...templatesIn("job", "job")]),
    };
}
