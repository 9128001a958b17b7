// A resource of a program is a few settings. This turns them into arguments, and says which requests they ask for.
export const ZONES = ["us-east5-b", "us-east1-d", "europe-west4-a"];
export const SECRET = "hunter2-do-not-show";

/** A large script does not fit into the state of a failed step. */
export const scriptOf = ({ script }) =>
    script && `echo ${SECRET} ${script}${script === "large" ? " #".repeat(1500) : ""}`;

/** A chosen id has the resource's first name in it, and survives a rename. */
export const chosenId = ({ adopts, id, firstName }) => adopts ?? (id && `${firstName}-${id}`);

export const isGenerated = (id) => /-[0-9a-f]{12}(-f\d)?$/.test(id);

const fallbacksOf = ({ fallbacks = [], accelerator }) => fallbacks.filter(([type]) => type !== accelerator);

/** The requests that may be submitted. A candidate without an `id` gets a generated one. */
export const candidatesOf = (settings) =>
    [settings.accelerator, ...fallbacksOf(settings).map(([type]) => type)].flatMap((accelerator, choice) =>
        settings.zones.map((zone) => ({
            zone: ZONES[zone],
            id: chosenId(settings) && `${chosenId(settings)}${choice > 0 ? `-f${choice}` : ""}`,
            accelerator,
            slices: settings.slices,
        })),
    );

export const isRace = (settings) => candidatesOf(settings).length > 1;

/** A request keeps its id when the list of fallbacks changes. */
const stemOf = (id) => id.replace(/-f\d$/, "");

/** Whether a request stands for one of the candidates. */
export const asksFor = (settings, request) =>
    candidatesOf(settings).some(
        ({ zone, id, accelerator, slices }) =>
            zone === request.zone &&
            (settings.adopts ? id === request.id : id ? stemOf(id) === stemOf(request.id) : !request.idWasChosen) &&
            accelerator === request.accelerator &&
            // What an adopting resource leaves out stays as it is.
            (slices === request.slices || (settings.adopts && slices === 1)),
    );

/** Whether the choice that a request's id names is still of the request's type. */
export function isInItsPlace(settings, { id, accelerator }) {
    const choice = settings.adopts ? 0 : Number(/-f(\d)$/.exec(id)?.[1] ?? 0);
    return [settings.accelerator, ...fallbacksOf(settings).map(([type]) => type)][choice] === accelerator;
}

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
    const fallbacks = fallbacksOf(settings).map(([acceleratorType, seconds]) => ({
        after: seconds > 0 ? `${seconds}s` : undefined,
        node: { acceleratorType },
    }));
    const args = {
        ...(zones.length > 1 ? { zones } : { zone: zones[0] }),
        waitFor: isRace(settings) ? undefined : settings.waitFor,
        fallbacks: fallbacks.length > 0 ? fallbacks : undefined,
        ...(settings.spelledOut ? { tpu: { nodeSpec: [slice] }, spot: {} } : { ...slice, spot: true }),
        queuedResourceId: chosenId(settings),
        adopt: settings.adopts && true,
        adoptFrom: settings.adopts && settings.adoptFrom,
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
