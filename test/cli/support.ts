import { join } from "node:path";
import type { Resource } from "../../src/stack/graph";

export const CLI = join(__dirname, "../../dist/cli/index.js");

/** Starts the built command in a project's folder. */
export const startCli = (project, ...args: string[]) => project.start([CLI, ...args], { command: process.execPath });

export const urn = (name: string, type = "other"): string => `urn:pulumi:test::app::${type}::${name}`;

const resource =
    (type: string) =>
    (name: string, more = {}): Resource => ({ urn: urn(name, type), type, ...more });

export const tpu = resource("pulumi-nodejs:dynamic/tpu:QueuedResource");
export const claim = resource("pulumi-nodejs:dynamic/tpu:Claim");
export const other = resource("other");
