import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/lib/conda";
import { open, UP } from "../support/e2e";

export const configFlags = (config: Record<string, string>) =>
    Object.entries(config).flatMap(([key, value]) => ["--config", `${key}=${value}`]);

export function expectNoWarning({ output }: { output: string }) {
    expect(output).not.toMatch(/warning/i);
}

/** A copy of an example, with an emulator. Its `up` must succeed without a warning. */
export async function openExample(name: string, emulator = {}) {
    const opened = await open({
        emulator,
        // `types.test.ts` checks all examples at once.
        env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" },
        prepare(dir: string) {
            cpSync(join(root, "examples", name), dir, { recursive: true });
            symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
        },
    });
    const up = async (config = {}) => expectNoWarning(await opened.project.ok([...UP, ...configFlags(config)]));
    return { ...opened, up };
}

export const internalIps = ({ networkEndpoints }) => networkEndpoints.map(({ ipAddress }) => ipAddress);
