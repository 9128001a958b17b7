import { acceleratorOfType, defaultAcceleratorTypes, defaultRuntimeVersions, offeredIn } from "../api/accelerators";
import { Context, found } from "./context";
import { page } from "./paging";

const typesIn = ({ world, zone }: Context): readonly string[] =>
    offeredIn(zone, world.settings.acceleratorTypes, defaultAcceleratorTypes);

const versionsIn = ({ world, zone }: Context): readonly string[] =>
    offeredIn(zone, world.settings.runtimeVersions, defaultRuntimeVersions);

function acceleratorType({ parent }: Context, type: string) {
    const { config } = acceleratorOfType(type);
    return { name: `${parent}/acceleratorTypes/${type}`, type, ...(config && { acceleratorConfigs: [config] }) };
}

const runtimeVersion = ({ parent }: Context, version: string) => ({
    name: `${parent}/runtimeVersions/${version}`,
    version,
});

export function listAcceleratorTypes(context: Context): object {
    const types = typesIn(context).map((type) => acceleratorType(context, type));
    return page(context, "acceleratorTypes", types);
}

export function getAcceleratorType(context: Context): object {
    const known = typesIn(context).includes(context.id);
    return found(context.name, known ? acceleratorType(context, context.id) : undefined);
}

export function listRuntimeVersions(context: Context): object {
    const versions = versionsIn(context).map((version) => runtimeVersion(context, version));
    return page(context, "runtimeVersions", versions);
}

export function getRuntimeVersion(context: Context): object {
    const known = context.world.settings.behaviour.getKnowsUnlistedRuntimes || versionsIn(context).includes(context.id);
    return found(context.name, known ? runtimeVersion(context, context.id) : undefined);
}
