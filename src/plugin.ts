/** What `plugin/index.js` runs: the plugin's server, with the constructors that a Node program calls. */
import { runPlugin } from "./provider/pulumi/plugin";
import { declareForPlugin } from "./resources/base";
import { Command } from "./resources/command";
import type { CommandArgs } from "./resources/generated/commandArgs";
import { QueuedResource } from "./resources/queuedResource";
import { TYPES } from "./schema/resourceTypes";

export function main(): void {
    declareForPlugin();
    runPlugin({
        [TYPES.plugin.queuedResource]: (name, args, opts) => new QueuedResource(name, args, opts),
        [TYPES.plugin.command]: (name, args, opts) => new Command(name, args as CommandArgs, opts),
    }).catch((error: Error) => {
        console.error(error.message);
        process.exit(1);
    });
}
