/** What a resource and a look-up report. After an edit, run `npm run generate`. */
import { z } from "zod";
import { about } from "./shapes";

const text = z.string();

const worker = z.object({
    nodeId: about(text, "The slice that the worker belongs to."),
    internalIp: about(text, "The worker's address in its network."),
    externalIp: about(text.optional(), "The worker's public address, if `networkConfig.enableExternalIps` is set."),
});
const workers = z.array(about(worker, { title: "Worker", doc: "One virtual machine of a slice." }));

const node = z.object({
    id: about(text, "Google's own number for the node. A replaced or repaired slice has a new number."),
    name: about(text, "The node's full resource name."),
    nodeId: about(text, "The name that `gcloud compute tpus tpu-vm ssh` takes."),
    state: about(text, "READY for a running node. Google may add states."),
    health: about(text.optional(), "The health that Google reports. A healthy node may report none."),
    workers: about(workers, "The slice's workers, in order."),
});

const error = z.object({ code: about(z.int(), "A `google.rpc.Code`."), message: about(text, "Google's message.") });

export const outputSchema = z.object({
    name: about(text, {
        doc: "The full resource name.",
        detail: "A replacement may keep the name, so key dependents on `createTime` or `nodes[].id`.",
    }),
    queuedResourceId: about(text, { doc: "The request's id.", detail: "It was given, or generated." }),
    project: about(text, { doc: "The request's project.", detail: "It was given, or is the default." }),
    zone: about(text, {
        doc: "The request's zone.",
        detail: "With `zones`, this is the zone that granted the request.",
    }),
    acceleratorType: about(text, 'The type of TPU, such as "v6e-16"; with `fallbacks`, the granted type.'),
    chips: about(z.int(), "The number of chips, over all slices."),
    tier: about(
        text,
        'The kind of capacity: "on-demand", "spot", "best-effort", "guaranteed", "reserved" or "flex-start".',
    ),
    state: about(text, {
        doc: "Google's state at the last read, or DELETED or WAITING_FOR_QUOTA if there is no request.",
        detail: "`up`, `refresh` and a look-up each read the state, such as ACTIVE. Google may add states.",
    }),
    stateInitiator: about(text.optional(), "Who suspended the request: USER or SERVICE."),
    error: about(error.optional(), { title: "RequestError", doc: "Google's reason for a FAILED request." }),
    createTime: about(text, {
        doc: "The time of submission. Key dependents on this or `nodes[].id`, as a replacement may keep `name`.",
        detail: "The format is RFC 3339.",
    }),
    nodes: about(
        z.array(about(node, { title: "NodeStatus", doc: "One slice." })),
        "The slices, in order. Empty before the grant.",
    ),
    workers: about(workers, "All slices' workers, in order. Empty before the grant."),
});
