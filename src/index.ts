export type { NodeStatus, RequestError, RequestStatus, Worker } from "./schema/outputs";
export * from "./resources/args";
export * from "./resources/getQueuedResource";
export * from "./resources/inputTypes";
export * from "./resources/nodeArgs";
export { QueuedResource } from "./resources/queuedResource";
