/**
 * The plugin's gRPC server. `pulumi.provider.main` would serve the same interface, but its Construct drops resource
 * options, and only its newer releases pass Cancel on.
 */
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import type { handleUnaryCall } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { ConfigureResponse, GetSchemaResponse } from "@pulumi/pulumi/proto/provider_pb";
import type { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { packageSchema } from "../../../schema/packageSchema";
import { constructor } from "./construct";
import type { ConstructSettings } from "./construct";
import { Empty } from "./sdk";
import * as steps from "./steps";
import { ENGINE_TOO_OLD, isEngineOld } from "./versions";

export interface Plugin extends ConstructSettings {
    resourceFor(urn: string): steps.Resource;
    /** Called at the first Ctrl-C, and by newer engines when they end a run. */
    cancel(): void;
    /** Whether `pulumi package add` or `pulumi install` has started the plugin. */
    isBeingAdded: boolean;
}

const unary =
    <Request, Response>(
        handle: (request: Request) => Response | Promise<Response>,
    ): handleUnaryCall<Request, Response> =>
    ({ request }, reply) =>
        void Promise.resolve(request)
            .then(handle)
            .then((response) => reply(null, response), reply);

/** Gives the port, which is on loopback. */
export async function serve(plugin: Plugin): Promise<number> {
    const { spelling } = plugin;
    const cancelled = new AbortController();
    const construct = constructor(plugin, cancelled.signal);

    const step = <Request extends { getUrn(): string }, Response>(
        run: (resource: steps.Resource, request: Request) => Promise<Response>,
    ): handleUnaryCall<Request, Response> => unary((request) => run(plugin.resourceFor(request.getUrn()), request));

    const server = new Server({ "grpc.max_receive_message_length": -1 });
    server.addService(ResourceProviderService, {
        getPluginInfo: unary(() => new PluginInfo().setVersion(packageSchema.version)),
        getSchema: unary(async () => {
            if (plugin.isBeingAdded && (await isEngineOld(plugin.engineAddress))) throw new Error(ENGINE_TOO_OLD);
            return new GetSchemaResponse().setSchema(JSON.stringify(packageSchema));
        }),
        configure: unary(() =>
            new ConfigureResponse().setAcceptsecrets(true).setAcceptresources(true).setAcceptoutputs(true),
        ),
        cancel: unary(async () => {
            plugin.cancel();
            cancelled.abort();
            // The engine may hang up once it has this answer, so those of open Construct calls go first.
            await setImmediate();
            return new Empty();
        }),
        construct: unary((request: ConstructRequest) =>
            construct(request).catch((error: unknown) => {
                throw new Error(spelling.message((error as Partial<Error> | undefined)?.message ?? String(error)));
            }),
        ),
        check: step(steps.check),
        diff: step(steps.diff),
        create: step(steps.create),
        update: step(steps.update),
        read: step(steps.refresh),
        delete: step(steps.remove),
    });
    return promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure());
}
