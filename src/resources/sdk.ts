/** Every use that a user's program makes of the Pulumi SDK's private parts. A test pins each of them. */
import * as pulumi from "@pulumi/pulumi";

/** `pulumi.Config` cannot say whether a value is secret. The SDK exports this, but leaves it out of its types. */
export const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret: (key: string) => boolean };

/** A mock gets an unknown value as a private object. The SDK exports this test for it, but not in its types. */
export const { isUnknown } = pulumi as unknown as { isUnknown: (value: unknown) => boolean };

/** The engine's `--parallel`, or NaN. No public function gives it; the SDK puts it here for its own child processes. */
export const parallelLimit = (): number => Number(process.env.PULUMI_NODEJS_PARALLEL);

/** Likewise the engine's address, which names this run. An inline program has none. */
export const engineAddress = (): string | undefined => process.env.PULUMI_NODEJS_ENGINE;

/** The SDK takes these top-level keys out of a resource's inputs, so the provider's check would never see them. */
export const DROPPED_KEYS = ["id", "urn"];

/** The package that a provider serves, such as `gcp`. */
export const packageOf = (provider: pulumi.ProviderResource): unknown => Reflect.get(provider, "pkg");

/** Whether a resource has `protect`, which its children inherit. */
export const isProtected = (resource: pulumi.Resource | undefined): boolean =>
    resource !== undefined && Reflect.get(resource, "__protect") === true;
