/** What a resource and a look-up report. After an edit, run `npm run generate`. */
import { z } from "zod";
import { about } from "./shapes";

const text = z.string();

const worker = z.object({
    nodeId: about(text, "The slice that the worker belongs to."),
    internalIp: about(text, "The worker's address in its network."),
    externalIp: about(text.optional(), "The public address. Only with `networkConfig.enableExternalIps`."),
});
const workers = z.array(about(worker, { title: "Worker", doc: "One virtual machine of a slice." }));

const node = z.object({
    id: about(text, "The service's own number for the node. A replaced or repaired slice has a new one."),
    name: about(text, "The node's full resource name."),
    nodeId: about(text, "The name that `gcloud compute tpus tpu-vm ssh` takes."),
    state: about(text, "READY for a running node. Google may add states."),
    health: about(text.optional(), "The health that Google reports. A good node may lack it."),
    workers: about(workers, "The slice's workers, in order."),
});

const error = z.object({ code: about(z.int(), "A `google.rpc.Code`."), message: about(text, "Google's message.") });

export const outputSchema = z.object({
    name: about(text, "The full resource name. A replacement may keep it: key on `createTime` or `nodes[].id`."),
    queuedResourceId: about(text, "The request's id, given or generated."),
    project: about(text, "The project, given or by default."),
    zone: about(text, "The zone; with `zones`, the granted one."),
    acceleratorType: about(text, 'The type of TPU, such as "v6e-16"; with `fallbacks`, the granted one.'),
    tier: about(
        text,
        'The kind of capacity: "on-demand", "spot", "best-effort", "guaranteed", "reserved" or "flex-start".',
    ),
    state: about(text, {
        doc:
            "Google's state at the last `up`, `refresh` or look-up, such as ACTIVE. Google may add states. " +
            "DELETED if the resource has no request.",
    }),
    stateInitiator: about(text.optional(), "Who suspended the request: USER or SERVICE."),
    error: about(error.optional(), { title: "RequestError", doc: "Google's reason for a FAILED request." }),
    createTime: about(text, "When the request was submitted, in RFC 3339. Every replacement has a new one."),
    nodes: about(
        z.array(about(node, { title: "NodeStatus", doc: "One slice." })),
        "The slices, in order. Empty before the grant.",
    ),
    workers: about(workers, "The workers of all slices, in order, with their addresses. Empty before the grant."),
});
