/** The preview's line for an update. */
import { isDeepStrictEqual } from "node:util";
import without from "lodash/without";
import { idOf } from "../../../client/names";
import { specsOf } from "../../../client/requests";
import { hasExternalIps } from "../../../client/workers";
import { whatIsKnown } from "../../../schema/unknowns";
import { listed } from "../../words";
import { situation } from "../messages";
import { Edit } from "../plan/edit";
import { fieldsWith } from "../plan/inPlace";
import type { Inputs, State } from "../state/state";
import { statusOf } from "../state/status";
import type { Look } from "../step/step";
import { isGranted, isIn, type Observation } from "../survey/readiness";
import { requestsText } from "./words";

const ADDRESSES = "networkConfig.enableExternalIps";

/** What the edit, and any earlier one that has not arrived, does to the nodes. */
function patchSentences(stored: State, edit: Edit, leader: Observation): string[] {
    const ids = [...edit.changedEntries(leader.name), ...stored.history.pendingEntries];
    const [before, after] = edit.plansOf(leader.name);
    if (!before || !after) return [];
    const fields = fieldsWith(ids, [before, after]);
    const others = without(fields, ADDRESSES).map((path) => `node.${path}`);
    const isPublic = specsOf(after.body).some(({ node = {} }) => hasExternalIps(node));
    const isSwitched = fields.includes(ADDRESSES) && !leader.nodes.some((node) => hasExternalIps(node) === isPublic);
    const when = isGranted(leader) ? "in place" : "once the TPU is granted";
    return [
        ...(others.length > 0 ? [`Updates ${listed(others)} ${when}.`] : []),
        ...(isSwitched ? [`The TPU ${isPublic ? "gets" : "loses its"} external addresses.`] : []),
    ];
}

function addressSentences({ status, history }: State, leader: Observation): string[] {
    if (!isIn(leader, "ready", "incomplete")) return [];
    if (!history.ran) return ["The TPU has been granted. Its addresses are recorded."];
    const slices = statusOf(leader, String).nodes.flatMap(({ id, workers }, index) =>
        isDeepStrictEqual([id, workers], [status.nodes[index]?.id, status.nodes[index]?.workers]) ? [] : String(index),
    );
    if (slices.length === 0) return [];
    const which = `${slices.length > 1 ? "slices" : "slice"} ${listed(slices)}`;
    return [`The addresses of ${leader.nodes.length > 1 ? which : "the TPU"} have changed.`];
}

/** What the table has left to do under the stored inputs. */
function workSentences({ next, leader }: Look, { props }: Inputs): string[] {
    const cancelled = next.cancellations.map(({ name }) => `"${idOf(name)}"`);
    return [
        ...(cancelled.length > 0 ? [`Deletes what is no longer wanted: ${listed([...new Set(cancelled)])}.`] : []),
        ...(next.action === "submit" ? [`Requests ${requestsText(next.plans, props)}.`] : []),
        ...(next.action === "wait" && leader.request ? [`${situation(leader)} The wait goes on.`] : []),
    ];
}

/** `look` is taken under the stored inputs. */
export function updateLine(stored: State, inputs: Inputs, look: Look): string {
    const { args, partial } = whatIsKnown(inputs.props);
    const edit = args && new Edit(stored, args, inputs.claim);
    if (stored.history.awaitsSubmission && edit) return `Requests ${requestsText(edit.plans, inputs.props)}.`;
    const sentences = [
        ...workSentences(look, stored.inputs),
        ...(edit?.changesRace && !stored.history.ran
            ? [`Now asks for ${requestsText(edit.plans, inputs.props)}.`]
            : []),
        ...addressSentences(stored, look.leader),
        ...(edit && !partial ? patchSentences(stored, edit, look.leader) : []),
        ...(partial ? ["May update the TPU in place: some arguments are not known before `up`."] : []),
    ];
    return sentences.join(" ") || "Updates the stack's record of the TPU, and leaves the request as it is.";
}
