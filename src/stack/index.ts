/** A stack as the commands read it. Nothing here takes its lock, or changes it or the user's selection. */
import { openEnvironment, type Environment } from "./environment";
import { checkPassphrase } from "./passphrase";
import { findProjectFile, stackSettings } from "./project";
import { pulumiJson } from "./pulumi";
import { readConfigSecrets } from "./secrets";
import { openDeployment, type Deployment, type State } from "./state";

export type { Environment, State };

export interface ReadOptions {
    /** True by default. Without decrypting, a read is faster and needs no passphrase. */
    decrypt?: boolean;
}

export interface Stack {
    /** For `--stack`. It stays the same if the user selects another stack. */
    name: string;
    /** As it was when the stack was opened. */
    state: State;
    /** The state as it is now. */
    read(options?: ReadOptions): Promise<State>;
    /** The environment that `pulumi up` would use. Each call opens it anew, as the tokens in it expire. */
    environment(): Promise<Environment>;
}

export const listStacks = (): Promise<{ name: string; current?: boolean }[]> => pulumiJson(["stack", "ls"], ["--json"]);

const known = (stacks: { name: string }[]): string =>
    stacks.length > 0
        ? `The project's stacks are: ${stacks.map(({ name }) => name).join(", ")}.`
        : "The project has no stacks in this backend. Check `pulumi whoami --verbose`.";

export async function selectedName(): Promise<string> {
    const stacks = await listStacks();
    const selected = stacks.find(({ current }) => current);
    if (selected) return selected.name;
    throw new Error(`No stack is selected. Add --stack, or run \`pulumi stack select\`. ${known(stacks)}`);
}

async function exportStack(name: string | undefined, ...flags: string[]): Promise<Deployment> {
    const all = name === undefined ? flags : [`--stack=${name}`, ...flags];
    return (await pulumiJson<{ deployment?: Deployment | null }>(["stack", "export"], all)).deployment ?? {};
}

async function exportNamed(name: string): Promise<[string, Deployment]> {
    try {
        return [name, await exportStack(name)];
    } catch (cause) {
        const stacks = await listStacks().catch(() => undefined);
        const shortOf = (full: string): unknown => full.split("/").at(-1);
        if (!stacks || stacks.some((stack) => shortOf(stack.name) === shortOf(name))) throw cause;
        throw new Error(`There is no stack named ${JSON.stringify(name)}. ${known(stacks)}`, { cause });
    }
}

/** Both at once, as each takes a good part of a second. The lack of a selection is the clearer error. */
async function exportSelected(): Promise<[string, Deployment]> {
    const exported = exportStack(undefined);
    exported.catch(() => undefined);
    return [await selectedName(), await exported];
}

/** Opens the named stack, or the selected one, of the project in the current folder. */
export async function openStack(given?: string, options: ReadOptions = {}): Promise<Stack> {
    if (given?.trim() === "") throw new Error("--stack is empty. Give it a stack's name, or leave it out.");
    const projectFile = findProjectFile();
    if (!projectFile)
        throw new Error(
            `There is no Pulumi project in ${process.cwd()} or above it. Run this in the folder that has Pulumi.yaml.`,
        );
    const [name, deployment] = await (given === undefined ? exportSelected() : exportNamed(given.trim()));
    const salt = deployment.secrets_providers?.state?.salt ?? stackSettings(projectFile, name).encryptionsalt;

    const check = (): Promise<void> => (typeof salt === "string" ? checkPassphrase(name, salt) : Promise.resolve());
    let lastConfig = { text: "", hidden: [] as string[] };
    async function configSecrets(): Promise<string[]> {
        const settings = stackSettings(projectFile as string, name);
        const text = JSON.stringify([settings.config, settings.environment]);
        const mayHaveSecrets = text.includes('"secure":') || settings.environment !== undefined;
        if (text !== lastConfig.text)
            lastConfig = { text, hidden: mayHaveSecrets ? await readConfigSecrets(name) : [] };
        return lastConfig.hidden;
    }
    async function read({ decrypt = true }: ReadOptions = {}): Promise<State> {
        if (!decrypt) return openDeployment(await exportStack(name));
        try {
            const [exported, hidden] = await Promise.all([exportStack(name, "--show-secrets"), configSecrets()]);
            return openDeployment(exported, hidden);
        } catch (error) {
            // If the passphrase is the cause, this says so more clearly.
            await check();
            throw error;
        }
    }

    let state = openDeployment(deployment);
    if (options.decrypt ?? true)
        state = state.encrypted
            ? await read()
            : await check().then(async () => openDeployment(deployment, await configSecrets()));
    return {
        name,
        state,
        read,
        environment: () => openEnvironment(name, stackSettings(projectFile, name).environment),
    };
}
