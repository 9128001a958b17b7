/** What `plugin/index.js` runs: the plugin's server, with the constructors that a Node program calls. */
import { runPlugin } from "./provider/pulumi/plugin";
import { declareForPlugin } from "./resources/base";
import { QueuedResource } from "./resources/queuedResource";
import { TYPES } from "./schema/contract";

export function main(): void {
    declareForPlugin();
    runPlugin({
        [TYPES.plugin.queuedResource]: (name, args, opts) => new QueuedResource(name, args, opts),
    }).catch((error: Error) => {
        console.error(error.message);
        process.exit(1);
    });
}
