// Generated from src/schema by `npm run generate`. Do not edit.

import type { Change } from "../fields";

/** What a change does, by path in a node. */
export const NODE_RULES: Record<string, Change> = {
    acceleratorType: "replace",
    "acceleratorConfig.type": "replace",
    "acceleratorConfig.topology": "replace",
    runtimeVersion: "replace",
    description: "update",
    labels: "update",
    metadata: "update",
    tags: "update",
    dataDisks: "update",
    "networkConfig.network": "replace",
    "networkConfig.subnetwork": "replace",
    "networkConfig.enableExternalIps": "update",
    "networkConfig.canIpForward": "replace",
    "networkConfig.queueCount": "replace",
    networkConfigs: "replace",
    cidrBlock: "replace",
    "serviceAccount.email": "replace",
    "serviceAccount.scope": "replace",
    "shieldedInstanceConfig.enableSecureBoot": "replace",
    "bootDiskConfig.customerEncryptionKey.kmsKeyName": "replace",
    "bootDiskConfig.enableConfidentialCompute": "replace",
    "bootDiskConfig.diskSizeGb": "replace",
    "bootDiskConfig.sourceImage": "replace",
    "bootDiskConfig.provisionedIops": "replace",
    "bootDiskConfig.provisionedThroughput": "replace",
    "bootDiskConfig.storagePool": "replace",
    autocheckpointEnabled: "replace",
    "schedulingConfig.preemptible": "replace",
    "schedulingConfig.reserved": "replace",
    "schedulingConfig.spot": "replace",
    "schedulingConfig.provisioningModel": "replace",
    "schedulingConfig.reservationName": "replace",
};

/** The other arguments, with the fields of a node spec and of a `zones` entry, which share their names. */
export const REQUEST_RULES: Record<string, Change> = {
    project: "replace",
    zone: "replace",
    queuedResourceId: "replace",
    nodeId: "replace",
    multiNodeParams: "replace",
    multisliceParams: "replace",
    zones: "replace",
    spot: "replace",
    bestEffort: "replace",
    guaranteed: "replace",
    reservationName: "replace",
    provisioningModel: "replace",
    runDuration: "replace",
    queueingPolicy: "setting",
    waitFor: "setting",
    onTimeout: "setting",
    onEnded: "setting",
    adopt: "setting",
    impersonateServiceAccount: "setting",
    skipPreflight: "setting",
    parent: "setting",
};

/** The request's own terms, which are sent beside `tpu` under the same keys. */
export const TERM_KEYS = [
    "spot",
    "bestEffort",
    "guaranteed",
    "reservationName",
    "provisioningModel",
    "runDuration",
    "queueingPolicy",
] as const;

/** The outputs that are read from Google. */
export const OUTPUT_KEYS = [
    "name",
    "queuedResourceId",
    "project",
    "zone",
    "state",
    "stateInitiator",
    "error",
    "createTime",
    "nodes",
    "workers",
] as const;

/** The top-level arguments. */
export const ARGUMENT_KEYS = [
    "project",
    "zone",
    "queuedResourceId",
    "node",
    "nodeId",
    "multiNodeParams",
    "multisliceParams",
    "zones",
    "tpu",
    "spot",
    "bestEffort",
    "guaranteed",
    "reservationName",
    "provisioningModel",
    "runDuration",
    "queueingPolicy",
    "waitFor",
    "onTimeout",
    "onEnded",
    "adopt",
    "impersonateServiceAccount",
    "skipPreflight",
] as const;

/** The keys, at any depth, that take an object or a map. */
export const OBJECT_KEYS: string[] = [
    "node",
    "acceleratorConfig",
    "labels",
    "metadata",
    "networkConfig",
    "serviceAccount",
    "shieldedInstanceConfig",
    "bootDiskConfig",
    "customerEncryptionKey",
    "schedulingConfig",
    "multiNodeParams",
    "multisliceParams",
    "tpu",
    "spot",
    "bestEffort",
    "guaranteed",
    "runDuration",
    "queueingPolicy",
    "validInterval",
];
