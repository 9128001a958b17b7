// A resource of a program is a few settings. This turns them into arguments, and says which requests they ask for.
export const ZONES = ["us-east5-b", "us-east1-d", "europe-west4-a"];
export const SECRET = "hunter2-do-not-show";

export const scriptOf = ({ script }) => script && `echo ${SECRET} ${script}`;

/** A chosen id has the resource's first name in it, and survives a rename. */
export const chosenId = ({ adopts, id, firstName }) => adopts ?? (id && `${firstName}-${id}`);

/** The requests that may be submitted. A candidate without an `id` gets a generated one. */
export const candidatesOf = (settings) =>
    settings.zones.map((zone) => ({
        zone: ZONES[zone],
        id: chosenId(settings),
        accelerator: settings.accelerator,
        slices: settings.slices,
    }));

export const isRace = (settings) => candidatesOf(settings).length > 1;

/** The place in `candidatesOf` of the candidate that a request stands for, or -1. */
export const candidateFor = (settings, request) =>
    candidatesOf(settings).findIndex(
        ({ zone, id, accelerator, slices }) =>
            zone === request.zone &&
            (id ? id === request.id : !request.idWasChosen) &&
            accelerator === request.accelerator &&
            // What an adopting resource leaves out stays as it is.
            (slices === request.slices || (settings.adopts && slices === 1)),
    );

export function entryFor(settings) {
    const zones = settings.zones.map((zone) => ZONES[zone]);
    const node = {
        acceleratorType: settings.spelledOut ? settings.accelerator.toUpperCase() : settings.accelerator,
        runtimeVersion: "v2-alpha-tpuv6e",
        labels: settings.label && { colour: settings.label },
        metadata: settings.script && { "startup-script": scriptOf(settings) },
        networkConfig: { enableExternalIps: settings.externalIps },
    };
    const slice = { node, multiNodeParams: settings.slices > 1 ? { nodeCount: settings.slices } : undefined };
    const args = {
        ...(zones.length > 1 ? { zones } : { zone: zones[0], waitFor: settings.waitFor }),
        ...(settings.spelledOut ? { tpu: { nodeSpec: [slice] }, spot: {} } : { ...slice, spot: true }),
        queuedResourceId: chosenId(settings),
        adopt: settings.adopts && true,
        onTimeout: settings.onTimeout,
        onEnded: settings.onEnded,
        queueingPolicy: settings.policy && { validUntilDuration: settings.policy },
    };
    const script = [...(settings.spelledOut ? ["tpu", "nodeSpec", 0] : []), "node", "metadata", "startup-script"];
    const options = {
        customTimeouts: { create: `${settings.limitSeconds}s`, delete: "5m" },
        secretPaths: settings.script ? [script] : [],
    };
    return { args: JSON.parse(JSON.stringify(args)), options };
}

export const entriesOf = (program) =>
    Object.fromEntries(Object.entries(program).map(([name, settings]) => [name, entryFor(settings)]));
