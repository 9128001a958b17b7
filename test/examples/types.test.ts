import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../scripts/lib/conda";

test("the examples compile under strict TypeScript", () => {
    const args = [require.resolve("typescript/bin/tsc"), "--project", join(root, "examples")];

    expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
}, 120_000);
