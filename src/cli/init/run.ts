/** `init`: writes and installs a project, or leaves nothing behind. */
import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { shellWord } from "../../ssh/text";
import { PASSPHRASE_FILE, useLocalSettings } from "../../stack/localSettings";
import { checkChoices, type InitOptions } from "./choices";
import { projectFiles, STACK } from "./files";
import { packOwnPackage, TARBALL } from "./ownPackage";
import { checkTools, isInstalled, NO_GCLOUD, runTool } from "./tools";

/** What npm and Pulumi write, and the other names of a project file. */
const RESERVED = ["package-lock.json", "node_modules", ".pulumi", `Pulumi.${STACK}.yaml`, "Pulumi.yml", "Pulumi.json"];
const RESERVED_FOR_PYTHON = ["venv", "sdks"];

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Gives the paths that `init` is going to make. None exists yet. */
function claimPaths(folder: string, files: string[], { language }: InitOptions): string[] {
    const topLevel = files.map((path) => path.replace(/\/.*/, ""));
    const names = [...new Set([...topLevel, ...RESERVED, ...(language === "python" ? RESERVED_FOR_PYTHON : [])])];
    const taken = names.filter((name) => exists(join(folder, name)));
    if (taken.length > 0)
        throw new Error(
            `${folder} already has ${taken.join(", ")}, and \`init\` changes no file. ` +
                "Give it a new subfolder, as in `pulumi-tpu init tpu`.",
        );
    return [...names, TARBALL].map((name) => join(folder, name)).filter((path) => !exists(path));
}

async function install(
    folder: string,
    files: Record<string, string>,
    { language }: InitOptions,
    signal: AbortSignal,
): Promise<void> {
    for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), text, { flag: "wx" });
    }
    mkdirSync(dirname(join(folder, PASSPHRASE_FILE)), { mode: 0o700 });
    writeFileSync(join(folder, PASSPHRASE_FILE), `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600 });
    if (!exists(join(folder, TARBALL))) writeFileSync(join(folder, TARBALL), await packOwnPackage());

    const options = { cwd: folder, env: { ...process.env }, signal };
    useLocalSettings(folder, options.env);
    console.log("Installing pulumi-tpu...");
    await runTool(["npm", "install", "--prefix=.", "--no-audit", "--no-fund"], options);
    if (language === "python") {
        console.log("Installing Pulumi's Python packages into venv...");
        await runTool(["pulumi", "package", "add", "./node_modules/pulumi-tpu/plugin", "--non-interactive"], options);
    }
    await runTool(["pulumi", "stack", "init", STACK, "--secrets-provider=passphrase", "--non-interactive"], options);
}

function nextSteps(folder: string, { language, project, zone, type }: InitOptions): string {
    const path = relative(process.cwd(), folder);
    const { PULUMI_CONFIG_PASSPHRASE, PULUMI_BACKEND_URL } = process.env;
    const unset = (PULUMI_CONFIG_PASSPHRASE ?? PULUMI_BACKEND_URL) !== undefined;
    return [
        "",
        `${language === "python" ? "__main__.py" : "index.ts"} declares a spot ${type} in ${zone}, and job/train.py is its job. To run it:`,
        path && `  cd ${/^\w[\w./-]*$/.test(path) ? path : shellWord(folder)}`,
        "  npx pulumi-tpu launch --emulator    # on this machine, with no account",
        "  npx pulumi-tpu launch               # at Google, and billed, after `gcloud auth login --update-adc`",
        "Plain `pulumi` needs this line first:",
        `  ${unset ? "unset PULUMI_CONFIG_PASSPHRASE PULUMI_BACKEND_URL; " : ""}export PULUMI_CONFIG_PASSPHRASE_FILE=${shellWord(join(folder, PASSPHRASE_FILE))}`,
        "At Google, the job resumes after a preemption once it has a bucket:",
        "  pulumi config set checkpoints gs://MY_BUCKET/run-1",
        !project && "No project was given. Before you launch at Google:\n  pulumi config set gcp:project MY_PROJECT",
        !isInstalled("gcloud") && NO_GCLOUD,
    ]
        .filter((line, index) => line || index === 0)
        .join("\n");
}

export async function runInit(given: string, options: InitOptions): Promise<void> {
    const choices = checkChoices(options);
    const folder = resolve(given);
    const files = projectFiles(folder, choices);
    const interrupt = new AbortController();
    let made: string[] = [];
    try {
        made = claimPaths(folder, Object.keys(files), choices);
        await checkTools(choices.language);
        for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
            process.on(name, () => interrupt.abort(new Error("`init` was interrupted.")));
        const firstNewFolder = mkdirSync(folder, { recursive: true });
        if (firstNewFolder) made = [firstNewFolder];
        await install(folder, files, choices, interrupt.signal);
    } catch (cause) {
        for (const path of made.filter(exists)) rmSync(path, { recursive: true, maxRetries: 3 });
        const { syscall, code } = cause as NodeJS.ErrnoException;
        throw syscall
            ? new Error(`${folder} cannot hold the project (${code}). Choose another folder.`, { cause })
            : cause;
    }
    console.log(nextSteps(folder, choices));
}
