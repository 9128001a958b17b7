import difference from "lodash/difference";
import intersection from "lodash/intersection";
import { specsOf } from "../../../client/requests";
import type { NodeFields } from "../../../client/types";
import { fieldsNow, type Observation } from "../survey/readiness";

/** Google and `gcloud ssh` maintain these on a node. */
const NOT_THE_USERS = ["tpu-env", "ssh-keys"];

const keysOf = (nodes: NodeFields[]): string[] => [
    ...new Set(nodes.flatMap(({ metadata = {} }) => Object.keys(metadata))),
];

/** The keys that the TPU has now, and that the user submitted. If the request shows none, those of its nodes stand in. */
export function submittedMetadataKeys(seen: Observation): string[] {
    const submitted = keysOf(specsOf(seen.request ?? {}).map(({ node = {} }) => node));
    const present = difference(keysOf(fieldsNow(seen)), NOT_THE_USERS);
    return submitted.length > 0 ? intersection(present, submitted) : present;
}
