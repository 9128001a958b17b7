// Generated from src/schema by `npm run generate`. Do not edit.

import * as pulumi from "@pulumi/pulumi";
import { TpuResource } from "../base";

export abstract class CommandProperties extends TpuResource {
    /**
     * How the last `up` left the command. A detached command is `started`, however it has ended since, and `lost`
     * once a refresh has found that a worker rebooted.
     */
    declare readonly state: pulumi.Output<"waiting" | "started" | "succeeded" | "failed" | "interrupted" | "lost">;
    /** An id that is new for each run, for the `triggers` of a later command. Empty before the first run. */
    declare readonly runId: pulumi.Output<string>;
}
