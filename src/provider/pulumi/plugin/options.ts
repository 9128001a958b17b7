/** The resource options of a Construct call, as a Node program would have given them. */
import * as pulumi from "@pulumi/pulumi";
import type { Alias } from "@pulumi/pulumi/proto/alias_pb";
import type { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import difference from "lodash/difference";
import pickBy from "lodash/pickBy";
import type { Spelling } from "../../../schema/spelling";
import { hookBindingFromProto } from "./sdk";

function aliasOf(alias: Alias): pulumi.URN | pulumi.Alias {
    const spec = alias.getSpec();
    if (!spec) return alias.getUrn();
    const { name, type, stack, project, parenturn, noparent } = spec.toObject();
    // To the SDK, a key whose value is undefined is not left out. That is how it says "no parent".
    const given = pickBy({ name, type, stack, project, parent: parenturn });
    return noparent ? { ...given, parent: pulumi.rootStackResource } : given;
}

const resourceAt = (urn: string): pulumi.Resource => new pulumi.DependencyResource(urn);

/** A parent's gcp provider arrives like the resource's own, and is not refused if the TPU has a `project`, as in TypeScript. */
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

/** SDKs add what the arguments depend on. The arguments carry those themselves, and the claim must not share them. */
function explicitDependencies(request: ConstructRequest): string[] {
    const ofArguments: string[] = [];
    request.getInputdependenciesMap().forEach((dependencies) => ofArguments.push(...dependencies.getUrnsList()));
    return difference(request.getDependenciesList(), ofArguments);
}

export function optionsOf(request: ConstructRequest, spelling: Spelling): pulumi.CustomResourceOptions {
    const paths = (list: string[]): string[] => list.map((path) => spelling.path(path));
    const timeouts = request.getCustomtimeouts();
    const trigger = request.getReplacementTrigger()?.toJavaScript();
    return {
        ...parentAndProvider(request),
        aliases: request.getAliasesList().map(aliasOf),
        dependsOn: explicitDependencies(request).map(resourceAt),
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
