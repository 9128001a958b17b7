/** The steps of a custom resource, as gRPC messages. The providers are those that a Node program runs. */
import { Metadata, status } from "@grpc/grpc-js";
import * as proto from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import type * as structProto from "google-protobuf/google/protobuf/struct_pb";
import type { Props } from "../../../schema/props";
import { plain } from "../../../schema/json";
import type { Provider } from "../step";
import { Any, Empty, Struct } from "./sdk";
import { unwrapped, wrappedLike } from "./secrets";

export interface Resource {
    provider: Provider;
    /** Words a refusal of the inputs for the program's language. */
    refusal: (text: string) => string;
    /** The same, for the failure of a step. */
    failure: (text: string) => string;
}

type Wire = structProto.Struct | undefined;

const { DIFF_NONE, DIFF_SOME, DIFF_UNKNOWN } = proto.DiffResponse.DiffChanges;

const IMPORT =
    "This resource cannot be imported. Declare it with `queuedResourceId` and `adopt: true`; " +
    "`npx pulumi-tpu import ID` prints the code.";

const read = (wire: Wire): Props => unwrapped(wire?.toJavaScript() ?? {});

const write = (props: Props | undefined, secretsOf: Wire): structProto.Struct =>
    Struct.fromJavaScript(
        wrappedLike(plain(props ?? {}), secretsOf?.toJavaScript() ?? {}) as Record<string, structProto.JavaScriptValue>,
    );

/** With an `id`, the resource exists although its step failed. The engine records it from the error's details. */
function toGrpcError(error: Error & { id?: string; properties?: Props }, message: string, secretsOf: Wire): Error {
    const metadata = new Metadata();
    if (error.id) {
        const recorded = new proto.ErrorResourceInitFailed()
            .setId(error.id)
            .setProperties(write(error.properties, secretsOf))
            .setReasonsList([message]);
        const detail = new Any();
        detail.pack(recorded.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
        const details = new Status().setCode(status.UNKNOWN).setMessage(message).setDetailsList([detail]);
        metadata.add("grpc-status-details-bin", Buffer.from(details.serializeBinary()));
    }
    return Object.assign(new Error(message), { code: status.UNKNOWN, metadata });
}

export async function check(resource: Resource, request: proto.CheckRequest): Promise<proto.CheckResponse> {
    const news = request.getNews();
    const { inputs, failures = [] } = await attempt(
        resource,
        resource.provider.check(read(request.getOlds()), read(news)),
    );
    return new proto.CheckResponse()
        .setInputs(write(inputs, news))
        .setFailuresList(failures.map(({ reason }) => new proto.CheckFailure().setReason(resource.refusal(reason))));
}

export async function diff(resource: Resource, request: proto.DiffRequest): Promise<proto.DiffResponse> {
    const step = resource.provider.diff(request.getId(), read(request.getOlds()), read(request.getNews()));
    const { changes, replaces = [], deleteBeforeReplace = false } = await attempt(resource, step);
    return new proto.DiffResponse()
        .setChanges(changes === undefined ? DIFF_UNKNOWN : changes ? DIFF_SOME : DIFF_NONE)
        .setReplacesList(replaces)
        .setDeletebeforereplace(deleteBeforeReplace);
}

export async function create(resource: Resource, request: proto.CreateRequest): Promise<proto.CreateResponse> {
    const inputs = request.getProperties();
    const { id, outs } = await attempt(resource, resource.provider.create(read(inputs)), inputs);
    return new proto.CreateResponse().setId(id).setProperties(write(outs, inputs));
}

export async function update(resource: Resource, request: proto.UpdateRequest): Promise<proto.UpdateResponse> {
    const news = request.getNews();
    const step = resource.provider.update(request.getId(), read(request.getOlds()), read(news));
    const { outs } = await attempt(resource, step, news);
    return new proto.UpdateResponse().setProperties(write(outs, news));
}

export async function refresh(resource: Resource, request: proto.ReadRequest): Promise<proto.ReadResponse> {
    const outputs = request.getProperties();
    // `pulumi import` gives an id alone.
    if (Object.keys(read(outputs)).length === 0) throw new Error(resource.refusal(IMPORT));
    const { id, props, inputs } = await attempt(resource, resource.provider.read(request.getId(), read(outputs)));
    const response = new proto.ReadResponse().setId(id ?? "").setProperties(write(props, outputs));
    return inputs ? response.setInputs(write(inputs, request.getInputs())) : response;
}

export async function remove(resource: Resource, request: proto.DeleteRequest): Promise<InstanceType<typeof Empty>> {
    await attempt(resource, resource.provider.delete(request.getId(), read(request.getProperties())));
    return new Empty();
}

const attempt = <T>(resource: Resource, step: Promise<T>, secretsOf?: Wire): Promise<T> =>
    step.catch((error: Error) => {
        throw toGrpcError(error, resource.failure(error.message), secretsOf);
    });
