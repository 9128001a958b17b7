/** What a change of each input does. The user's program loads this file too, so it imports nothing. */

export type Path = (string | number)[];

/** `"setting"` never touches the request: it steers the provider, or applies to the next submission. */
export type Change = "replace" | "update" | "setting";

export const NODE_RULES: Record<string, Change> = {
    acceleratorType: "replace",
    "acceleratorConfig.type": "replace",
    "acceleratorConfig.topology": "replace",
    runtimeVersion: "replace",
    cidrBlock: "replace",
    autocheckpointEnabled: "replace",
    "serviceAccount.email": "replace",
    "serviceAccount.scope": "replace",
    "shieldedInstanceConfig.enableSecureBoot": "replace",
    "networkConfig.network": "replace",
    "networkConfig.subnetwork": "replace",
    "networkConfig.canIpForward": "replace",
    "networkConfig.queueCount": "replace",
    networkConfigs: "replace",
    "bootDiskConfig.customerEncryptionKey.kmsKeyName": "replace",
    "bootDiskConfig.enableConfidentialCompute": "replace",
    "bootDiskConfig.diskSizeGb": "replace",
    "bootDiskConfig.sourceImage": "replace",
    "bootDiskConfig.provisionedIops": "replace",
    "bootDiskConfig.provisionedThroughput": "replace",
    "bootDiskConfig.storagePool": "replace",
    "schedulingConfig.preemptible": "replace",
    "schedulingConfig.reserved": "replace",
    "schedulingConfig.spot": "replace",
    "schedulingConfig.provisioningModel": "replace",
    "schedulingConfig.reservationName": "replace",
    description: "update",
    labels: "update",
    metadata: "update",
    tags: "update",
    dataDisks: "update",
    "networkConfig.enableExternalIps": "update",
};

/** The rest of the arguments, with the fields of a node spec and of a `zones` entry, which share their names. */
export const REQUEST_RULES: Record<string, Change> = {
    project: "replace",
    zone: "replace",
    zones: "replace",
    queuedResourceId: "replace",
    nodeId: "replace",
    multiNodeParams: "replace",
    multisliceParams: "replace",
    spot: "replace",
    bestEffort: "replace",
    guaranteed: "replace",
    reservationName: "replace",
    provisioningModel: "replace",
    runDuration: "replace",
    parent: "setting",
    queueingPolicy: "setting",
    waitFor: "setting",
    onTimeout: "setting",
    onEnded: "setting",
    adopt: "setting",
    impersonateServiceAccount: "setting",
    skipPreflight: "setting",
};

/** The request's own terms: arguments that are sent beside `tpu`, under the same key. */
export const TERM_KEYS = [
    "spot",
    "bestEffort",
    "guaranteed",
    "reservationName",
    "provisioningModel",
    "runDuration",
    "queueingPolicy",
] as const;

export interface Rule {
    change: Change;
    /** The input that the rule is about: the path asked for, or the start of it. */
    field: Path;
}

/** The rule for an input's path. An object that holds immutable fields, such as all of `node`, follows theirs. */
export function ruleFor(path: Path): Rule {
    const nested = path[0] === "tpu" ? 3 : path[0] === "zones" ? 2 : 0;
    const [rules, start] = path[nested] === "node" ? [NODE_RULES, nested + 1] : [REQUEST_RULES, nested];
    for (let end = start + 1; end <= path.length; end++) {
        const key = path.slice(start, end).join(".");
        const change = Object.hasOwn(rules, key) ? rules[key] : undefined;
        if (change) return { change, field: path.slice(0, end) };
    }
    return { change: "replace", field: path };
}
