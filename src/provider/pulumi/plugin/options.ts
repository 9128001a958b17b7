/** The resource options of a Construct call, as a Node program would have given them. */
import * as pulumi from "@pulumi/pulumi";
import type { Alias } from "@pulumi/pulumi/proto/alias_pb";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { BinaryReader, hookBindingFromProto } from "./sdk";
import type { Spelling } from "./spelling";
import { tooOld } from "./versions";

const OLD_ALIASES_FIELD = 14;

export interface ConstructCall {
    request: ConstructRequest;
    /** Engines before 3.220 send aliases as URNs, in a field that the SDK no longer reads, and `""` for any other. */
    oldAliases: string[];
}

export function decodeConstruct(bytes: Buffer): ConstructCall {
    const oldAliases = [];
    for (const reader = new BinaryReader(bytes); reader.nextField();) {
        if (reader.getFieldNumber() === OLD_ALIASES_FIELD) oldAliases.push(reader.readString());
        else reader.skipField();
    }
    return { request: ConstructRequest.deserializeBinary(bytes), oldAliases };
}

function aliasOf(alias: Alias): pulumi.URN | pulumi.Alias {
    const spec = alias.getSpec();
    if (!spec) return alias.getUrn();
    return {
        name: spec.getName() || undefined,
        type: spec.getType() || undefined,
        stack: spec.getStack() || undefined,
        project: spec.getProject() || undefined,
        ...(spec.getNoparent() && { parent: pulumi.rootStackResource }),
        ...(spec.getParenturn() && { parent: spec.getParenturn() }),
    };
}

const resourceAt = (urn: string): pulumi.Resource => new pulumi.DependencyResource(urn);

/** A parent's gcp provider arrives like the resource's own, and only draws a warning, as in TypeScript. */
function parentAndProvider(request: ConstructRequest): pulumi.CustomResourceOptions {
    const [own, gcp] = ["tpu", "gcp"]
        .map((name) => request.getProvidersMap().get(name))
        .map((reference) => (reference ? new pulumi.DependencyProviderResource(reference) : undefined));
    const urn = request.getParent();
    const isInherited = urn !== "" && !urn.includes("::pulumi:pulumi:Stack::");
    const parent = urn ? Object.assign(resourceAt(urn), { getProvider: lending(gcp) }) : undefined;
    return { parent, provider: own ?? (isInherited ? undefined : gcp) };
}

const lending =
    (gcp: pulumi.ProviderResource | undefined): pulumi.Resource["getProvider"] =>
    (type) =>
        type.startsWith("gcp:") ? gcp : undefined;

export function optionsOf({ request, oldAliases }: ConstructCall, spelling: Spelling): pulumi.CustomResourceOptions {
    if (oldAliases.includes("")) {
        throw new Error(
            tooOld("It hands a plugin no alias but a URN, so this resource would be deleted and made anew."),
        );
    }
    const paths = (list: string[]): string[] => list.map((path) => spelling.path(path));
    const timeouts = request.getCustomtimeouts();
    const trigger = request.getReplacementTrigger()?.toJavaScript();
    return {
        ...parentAndProvider(request),
        aliases: [...oldAliases, ...request.getAliasesList().map(aliasOf)],
        dependsOn: request.getDependenciesList().map(resourceAt),
        protect: request.hasProtect() ? request.getProtect() : undefined,
        retainOnDelete: request.hasRetainondelete() ? request.getRetainondelete() : undefined,
        deleteBeforeReplace: request.hasDeletebeforereplace() ? request.getDeletebeforereplace() : undefined,
        deletedWith: request.getDeletedwith() ? resourceAt(request.getDeletedwith()) : undefined,
        replaceWith: request.getReplaceWithList().map(resourceAt),
        replacementTrigger:
            trigger === undefined ? undefined : (pulumi.runtime.deserializeProperty(trigger, true) as unknown),
        ignoreChanges: paths(request.getIgnorechangesList()),
        replaceOnChanges: paths(request.getReplaceonchangesList()),
        additionalSecretOutputs: paths(request.getAdditionalsecretoutputsList()),
        customTimeouts: {
            create: timeouts?.getCreate() || undefined,
            update: timeouts?.getUpdate() || undefined,
            delete: timeouts?.getDelete() || undefined,
        },
        hooks: hookBindingFromProto(request.getResourceHooks()),
    };
}
