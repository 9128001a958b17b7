/**
 * The plugin's gRPC server. `pulumi.provider.main` would serve the same interface, but its Construct drops resource
 * options, and only its newer releases pass Cancel on.
 */
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import type { handleUnaryCall } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { ConfigureResponse, GetSchemaResponse } from "@pulumi/pulumi/proto/provider_pb";
import type { ConfigureRequest } from "@pulumi/pulumi/proto/provider_pb";
import { constructor } from "./construct";
import type { ConstructSettings } from "./construct";
import { decodeConstruct } from "./options";
import type { ConstructCall } from "./options";
import { Empty } from "./sdk";
import * as steps from "./steps";

export interface Plugin extends ConstructSettings {
    resourceFor(urn: string): steps.Resource;
    /** Called at the first Ctrl-C. */
    cancel(): void;
    /** Called before the schema is handed out. */
    checkEngine(): Promise<void>;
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
export async function serve(plugin: Plugin): Promise<{ port: number; server: Server }> {
    const { schema, spelling } = plugin;
    const construct = constructor(plugin);
    let version: string | undefined;

    const step = <Request extends { getUrn(): string }, Response>(
        run: (resource: steps.Resource, request: Request) => Promise<Response>,
    ): handleUnaryCall<Request, Response> => unary((request) => run(plugin.resourceFor(request.getUrn()), request));

    const server = new Server({ "grpc.max_receive_message_length": -1 });
    const service = {
        ...ResourceProviderService,
        construct: { ...ResourceProviderService.construct, requestDeserialize: decodeConstruct },
    };
    server.addService(service, {
        getPluginInfo: unary(() => new PluginInfo().setVersion(schema.version)),
        getSchema: unary(async () => {
            await plugin.checkEngine();
            return new GetSchemaResponse().setSchema(JSON.stringify(schema));
        }),
        configure: unary((request: ConfigureRequest) => {
            version = request.getArgs()?.getFieldsMap().get("version")?.getStringValue();
            return new ConfigureResponse().setAcceptsecrets(true).setAcceptresources(true).setAcceptoutputs(true);
        }),
        cancel: unary(() => {
            plugin.cancel();
            return new Empty();
        }),
        construct: unary((call: ConstructCall) =>
            construct(call, version).catch((error: Error) => {
                throw new Error(spelling.message(error.message));
            }),
        ),
        check: step(steps.check),
        diff: step(steps.diff),
        create: step(steps.create),
        update: step(steps.update),
        read: step(steps.refresh),
        delete: step(steps.remove),
    });
    const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure());
    return { port, server };
}
