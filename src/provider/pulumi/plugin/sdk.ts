/**
 * Every use that the plugin makes of the Pulumi SDK's private parts. `test/plugin/sdk.test.ts` pins each of them.
 * They are not in `../sdk.ts`, as they load the whole SDK, which the dynamic provider does without.
 */
import { createRequire } from "node:module";
import type * as pulumi from "@pulumi/pulumi";
import type { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import type * as jspb from "google-protobuf";
import type * as anyProto from "google-protobuf/google/protobuf/any_pb";
import type * as emptyProto from "google-protobuf/google/protobuf/empty_pb";
import type * as structProto from "google-protobuf/google/protobuf/struct_pb";

/** The SDK's messages hold those of its own copy of protobuf, which pnpm lets no other package see. */
const fromSdk = createRequire(require.resolve("@pulumi/pulumi"));

export const { Any } = fromSdk("google-protobuf/google/protobuf/any_pb") as typeof anyProto;
export const { Empty } = fromSdk("google-protobuf/google/protobuf/empty_pb") as typeof emptyProto;
export const { Struct } = fromSdk("google-protobuf/google/protobuf/struct_pb") as typeof structProto;

// `pulumi.provider.main` uses the next three for its Construct, but drops several resource options in silence.

/** Asks the engine what it supports. Until then, the SDK sends no secrets and no aliases by name. */
export const { awaitFeatureSupport } = fromSdk("./runtime/settings") as { awaitFeatureSupport: () => Promise<void> };

/** Makes an `Output` of each input that is secret or unknown, or has dependencies. */
export const { deserializeInputs } = fromSdk("./provider/server") as {
    deserializeInputs: (
        inputs: structProto.Struct,
        dependencies: jspb.Map<string, ConstructRequest.PropertyDependencies>,
    ) => Promise<pulumi.Inputs>;
};

/** Stands in for hooks that the user's program has registered. */
export const { hookBindingFromProto } = fromSdk("./runtime/resource") as {
    hookBindingFromProto: (binding?: ConstructRequest.ResourceHooksBinding) => pulumi.ResourceHookBinding | undefined;
};

/** The counterpart of `parallelLimit` in `resources/sdk.ts`. */
export function setParallelLimit(limit: number): void {
    process.env.PULUMI_NODEJS_PARALLEL = String(limit);
}
