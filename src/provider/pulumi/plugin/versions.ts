/** The oldest Pulumi that hands a plugin every resource option, and that a plugin can ask for its version. */
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { RequirePulumiVersionRequest } from "@pulumi/pulumi/proto/engine_pb";

const OLDEST = "3.220.0";

export const ENGINE_TOO_OLD =
    `This Pulumi is too old for the pulumi-tpu plugin, which needs ${OLDEST} or later. It hides options such as ` +
    "`aliases` from the plugin, so a renamed TPU would be deleted. Upgrade it: https://www.pulumi.com/docs/install/";

/** An older SDK would skip, in silence, what the engine sends in fields that it does not know. */
export function checkSdk(): void {
    if ("requirePulumiVersion" in EngineClient.prototype) return;
    throw new Error(
        `The npm package @pulumi/pulumi is too old: the pulumi-tpu plugin needs ${OLDEST} or later. Run: npm update @pulumi/pulumi`,
    );
}

export async function isEngineOld(address: string): Promise<boolean> {
    const engine = new EngineClient(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    const request = new RequirePulumiVersionRequest().setPulumiVersionRange(`>=${OLDEST}`);
    try {
        await promisify(engine.requirePulumiVersion.bind(engine))(request);
        return false;
    } catch {
        return true;
    } finally {
        engine.close();
    }
}
