import { Accelerator } from "../api/accelerators";
import { Version } from "../api/messages";
import { Location } from "../api/names";
import { Node, NodeSpec, NodeTemplate, QueuedResourceBody, Status } from "../resources";
import { Finish } from "./operations";

export interface Boot {
    timeMs: number;
    firstAddress: number;
    /** Set if the addresses are on this machine. */
    network?: "loopback" | "local";
    /** Empty if each worker makes one up. */
    hostKey: string;
    /** What was set or removed, by worker and then by `NAMESPACE/KEY`. */
    guestAttributes: Map<number, Map<string, string | undefined>>;
}

/** A request's place for one node. Its JSON values are replaced, never changed, so replies can share them. */
export interface Slice {
    nodeId: string;
    /** The node's full name. */
    name: string;
    accelerator: Accelerator;
    /** The slices of one multislice node spec share this object. */
    multiNodeParams?: NodeSpec["multiNodeParams"];
    template: NodeTemplate;
    /** What UpdateNode has changed. */
    updates: NodeTemplate;
    node?: Node;
    /** Set once the node has workers. */
    boot?: Boot;
}

export interface Request extends Location {
    id: string;
    name: string;
    projectNumber: string;
    version: Version;
    createTime: string;
    createdMs: number;
    /** The body as Get echoes it, less the node specs. */
    echo: QueuedResourceBody;
    slices: Slice[];
    validAfterMs: number;
    validUntilMs: number;
    /** When a limited run ends; known once ACTIVE. */
    runEndMs: number;

    state: string;
    enteredMs: number;
    /** The state that Get shows, which lags behind a hidden DELETING. */
    shownState: string;
    /** It has reached PROVISIONING. */
    granted?: boolean;
    initiator?: "USER" | "SERVICE";
    afterSuspending: "SUSPENDED" | "FAILED" | "DELETING";
    error?: Status;
    /** The error with which it will leave the queue. */
    doom?: Status;
    /** The error with which its create will fail. */
    refusal?: Status;
    stalledDeletes: number;

    finishCreate?: Finish;
    finishDeletes: Finish[];
}
