export type { NodeStatus, RequestError, RequestStatus, Worker } from "./schema/outputs";
export * from "./resources/generated/args";
export * from "./resources/getQueuedResource";
export * from "./resources/inputTypes";
export { QueuedResource } from "./resources/queuedResource";
export { Command } from "./resources/command";
export * from "./resources/generated/commandArgs";
export { Provider } from "./resources/provider";
