import { join } from "node:path";
import { leftBehind } from "../../src/cli/launch/tpus";
import { folderWith } from "../ssh/support";

afterEach(() => jest.restoreAllMocks());

test.each([
    { from: ".", flag: "" },
    { from: "job/data", flag: " --cwd ../.." },
])("the line that stops a TPU works from $from", ({ from, flag }) => {
    const folder = folderWith({ "Pulumi.yaml": "name: app", "job/data/a": "" });
    jest.spyOn(process, "cwd").mockReturnValue(join(folder, from));
    delete process.env.PULUMI_CONFIG_PASSPHRASE_FILE;
    expect(leftBehind([], "dev", "").at(-1)).toBe(`To stop:  pulumi destroy --stack dev${flag}`);
});
