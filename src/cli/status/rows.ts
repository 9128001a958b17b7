/** A row for each request of each of the stack's TPUs. */
import { describeTpu, type Description, type Google } from "../../provider/request/report/describe";
import { claimUrnOf, displayName, find, tpusIn } from "../../stack/graph";
import type { State } from "../../stack/state";

export interface Row extends Description {
    /** Of the TPU's resource. */
    urn: string;
    tpu: string;
}

const blank = (state: string, note: string): Description => ({
    ...{ name: "", id: "", project: "", zone: "", acceleratorType: "", tier: "", createTime: "", chips: 0 },
    state,
    nodes: [],
    notes: [note],
});

async function rowsOfTpu(google: Google, { resources, pending }: State, urn: string): Promise<Row[]> {
    const own = resources.filter((resource) => resource.urn === urn && !resource.pendingReplacement);
    const claim = find(resources, claimUrnOf(urn));
    const found = await describeTpu(google, {
        resources: own.map(({ outputs = {} }) => outputs),
        claim: claim && { ...claim.outputs, id: claim.id },
        isPending: pending.some(({ resource }) => resource.urn === urn),
    }).catch((error: Error) => [blank("UNREADABLE", `Could not read the TPU's state: ${error.message}`)]);
    const shown =
        found.length > 0
            ? found
            : [blank("NOT_CREATED", "The TPU has no request. Run `pulumi up` to submit a request.")];
    return shown.map((description) => ({ ...description, urn, tpu: displayName(resources, urn) }));
}

export async function rowsOf(google: Google, state: State): Promise<Row[]> {
    return (await Promise.all(tpusIn(state.resources).map((urn) => rowsOfTpu(google, state, urn)))).flat();
}
