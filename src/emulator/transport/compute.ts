import { World } from "../state/world";

/** As much of Compute Engine's `projects.get` as `gcloud compute tpus tpu-vm ssh` reads. */
export function computeProject(world: World, idOrNumber: string): object {
    const name = world.projectId(idOrNumber);
    const items = Object.entries(world.settings.projectMetadata).map(([key, value]) => ({ key, value }));
    return {
        kind: "compute#project",
        id: world.numberOf(name),
        name,
        commonInstanceMetadata: { kind: "compute#metadata", ...(items.length > 0 && { items }) },
    };
}
