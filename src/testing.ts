/** `pulumi-tpu/testing`: unit tests of programs that declare TPUs. */
import * as pulumi from "@pulumi/pulumi";
import pickBy from "lodash/pickBy";
import { earlyCheck } from "./resources/earlyCheck";
import { CLAIM_TYPE, COMMAND_TYPE, QUEUED_RESOURCE_TYPE } from "./schema/resourceTypes";
import type { Props } from "./schema/props";
import { mockCommand } from "./testing/command";
import { grantedStatus } from "./testing/granted";
import { asProviderSees, passesCheck, refuseKnownFaults } from "./testing/inputs";

/** The `type` that a mock sees for a `QueuedResource`. */
export const queuedResourceType: string = QUEUED_RESOURCE_TYPE;

/** The `type` that a mock sees for a `Command`. */
export const commandType: string = COMMAND_TYPE;

/** A unit test loads no stack configuration, so a program that relies on these defaults would have none. */
const DEFAULT_PROJECT = "test-project";
const DEFAULT_ZONE = "us-east5-b";

async function mockClaim(name: string, inputs: Props): Promise<pulumi.runtime.MockResourceResult> {
    await passesCheck("claim", name, asProviderSees(inputs));
    // Unlike the provider's id it has no random part, so that tests can spell it.
    const slug = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    const state = {
        defaultProject: inputs.defaultProject || DEFAULT_PROJECT,
        defaultZone: inputs.defaultZone || DEFAULT_ZONE,
        locations: [],
        unlistable: {},
        names: {},
    };
    return { id: `${slug.slice(0, 30)}-mock`, state };
}

/**
 * Wraps mocks for `pulumi.runtime.setMocks`. Each `QueuedResource` is checked as at a preview, and is then ACTIVE
 * with as many slices and workers as it asks for. `mocks.newResource` sees its arguments, and what it returns as
 * `state` overrides those outputs. The library's private resources and inputs never reach it. A `Command` is
 * checked too, and succeeds or starts with no connection made.
 *
 * The constructor of a `QueuedResource` throws for a bad plain argument. Any other fault is one unhandled rejection.
 *
 * @example
 * await pulumi.runtime.setMocks(withTpuMocks());
 */
export function withTpuMocks(mocks: Partial<pulumi.runtime.Mocks> = {}): pulumi.runtime.Mocks {
    let workers = 0;
    earlyCheck.run = refuseKnownFaults;

    const ask = async (resource: pulumi.runtime.MockResourceArgs): Promise<pulumi.runtime.MockResourceResult> =>
        mocks.newResource
            ? mocks.newResource(resource)
            : { id: `${resource.name}-id`, state: resource.inputs as Props };

    async function mockQueuedResource(
        resource: pulumi.runtime.MockResourceArgs,
    ): Promise<pulumi.runtime.MockResourceResult> {
        const seen = asProviderSees(resource.inputs as Props);
        const isValid = await passesCheck("queuedResource", resource.name, seen);
        const status = isValid ? grantedStatus(seen, () => ++workers) : undefined;
        const inputs = pickBy(resource.inputs as Props, (_, key) => !key.startsWith("__"));
        const own = await mocks.newResource?.({ ...resource, inputs });
        // Most mocks echo the inputs, which must not undo an output such as the `zone` of a self-link.
        const overrides = pickBy(own?.state, (value, key) => value !== inputs[key]);
        return { id: own?.id ?? status?.queuedResourceId, state: { ...inputs, ...status, ...overrides } };
    }

    return {
        call: (call) => (mocks.call ? mocks.call(call) : (call.inputs as Props)),
        newResource(resource) {
            if (resource.type === CLAIM_TYPE) return mockClaim(resource.name, resource.inputs as Props);
            if (resource.type === COMMAND_TYPE) return mockCommand(resource, mocks);
            return resource.type === QUEUED_RESOURCE_TYPE ? mockQueuedResource(resource) : ask(resource);
        },
    };
}
