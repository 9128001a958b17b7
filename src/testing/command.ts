import type * as pulumi from "@pulumi/pulumi";
import pickBy from "lodash/pickBy";
import type { Props } from "../schema/props";
import { asProviderSees, passesCheck } from "./inputs";

export async function mockCommand(
    resource: pulumi.runtime.MockResourceArgs,
    mocks: Partial<pulumi.runtime.Mocks>,
): Promise<pulumi.runtime.MockResourceResult> {
    const seen = asProviderSees(resource.inputs);
    await passesCheck("command", resource.name, seen);
    const inputs = pickBy(resource.inputs as Props, (_, key) => !key.startsWith("__"));
    const own = await mocks.newResource?.({ ...resource, inputs });
    const outputs = { state: seen.detach ? "started" : "succeeded", runId: `${resource.name}-run` };
    return { id: own?.id ?? `${resource.name}-mock`, state: { ...inputs, ...outputs, ...own?.state } };
}
