/**
 * The state of a failed step travels to the engine in a gRPC trailer, which may hold only 8 KB. A state that is too large
 * gives up what the next update restores: first the fields that change in place, then the addresses.
 */
import { deflateSync } from "node:zlib";
import cloneDeep from "lodash/cloneDeep";
import omit from "lodash/omit";
import partition from "lodash/partition";
import pick from "lodash/pick";
import union from "lodash/union";
import unset from "lodash/unset";
import type { Config } from "../../../client/config";
import type { Props } from "../../../schema/props";
import { ruleFor } from "../../../schema/fields";
import { leaves } from "../../../schema/json";
import { Edit } from "../plan/edit";
import { CLAIM_ENTRY, entryIds, removalIds } from "../plan/inPlace";
import { saveState, type State } from "./state";

const MOST_BYTES = 2800;
/** Beyond these, an entry that is taken out of the program before the next update stays on the node. */
const MOST_ENTRIES = 48;
const BULKY = ["node", "tpu", "zones", "fallbacks"];

export function saveAbridged(state: State, config: Config): Props {
    const fits = (outputs: Props): boolean => Buffer.byteLength(JSON.stringify(outputs)) <= MOST_BYTES;
    const whole = saveState(state, config);
    if (fits(whole)) return whole;

    const { inputs, history, status } = state;
    const props = cloneDeep(inputs.props);
    const rules = leaves(pick(props, BULKY)).map(([path]) => ruleFor(path));
    for (const { change, field } of rules) if (change === "update") unset(props, field);
    // One path is left to say that there were secrets among these fields.
    const [inPlace, others] = partition(inputs.program.secretPaths, (path) => ruleFor(path).change === "update");
    const secretPaths = [...others, ...inPlace.slice(0, 1)];
    Object.assign(props, { __claim: { id: inputs.claim.id }, __program: { ...inputs.program, secretPaths } });
    const { plans } = new Edit(state, inputs.args, inputs.claim);
    const entries = union(
        history.pendingEntries.filter((id) => id === CLAIM_ENTRY),
        plans.flatMap(removalIds),
        history.pendingEntries,
        plans.flatMap(entryIds),
    );
    const smaller = {
        ...state,
        inputs: { ...inputs, props },
        history: {
            ...history,
            abridged: true,
            pendingEntries: entries.slice(0, MOST_ENTRIES),
            removedEntries: history.removedEntries?.slice(0, MOST_ENTRIES),
        },
    };
    const outputs = saveState(smaller, config);
    if (fits(outputs)) return outputs;

    // What is left repeats itself for each zone or slice. A secret must stay where the engine knows it.
    const error = status.error && { ...status.error, message: status.error.message.slice(0, 200) };
    const bare = saveState({ ...smaller, status: { ...status, error, nodes: [], workers: [] } }, config);
    const packable = [...BULKY, "__notes", ...Object.keys(bare).filter((key) => key.startsWith("__immutables"))];
    const packed = packable.filter((key) => !others.some(([first]) => first === key));
    const __packed = deflateSync(JSON.stringify(pick(bare, packed))).toString("base64");
    return fits(bare) ? bare : { ...omit(bare, packed), __packed };
}
