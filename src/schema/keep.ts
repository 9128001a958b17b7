/** What `keep` and the runs of Pulumi that it starts tell each other. */
import { kindOf } from "./resourceTypes";
import type { Props } from "./props";
import { typeIn } from "./urns";

/** Which run of `keep`'s this is: `"refresh"`, `"preview"` or `"up"`. */
export const KEEP_VARIABLE = "PULUMI_TPU_KEEP";
/** In a refresh: the socket on which `keep` answers each `read`. */
export const SOCKET_VARIABLE = "PULUMI_TPU_KEEP_SOCKET";
/** In a preview: a JSON file with earlier outputs by URN, which the program is given in place of the state's. */
export const EARLIER_OUTPUTS_VARIABLE = "PULUMI_TPU_KEEP_OUTPUTS";

/** What `keep` has the engine store for one resource. */
export interface Write {
    outputs: Props;
    inputs?: Props;
}

/** A `read` is told neither its URN nor its inputs. It is known by its kind and by an id in its outputs. */
export function readKey(kind: string | undefined, id: string | undefined, outputs: Props = {}): string {
    const claimId = (outputs.__claim as { id?: string } | undefined)?.id;
    return `${kind} ${claimId ?? id}`;
}

export const readKeyOf = ({ urn, id, outputs }: { urn: string; id?: string; outputs?: Props }): string =>
    readKey(kindOf(typeIn(urn)), id, outputs);
