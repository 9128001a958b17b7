// Generated from src/schema by `npm run generate`. Do not edit.

import { QueuedResource } from "../queuedResource";
import * as pulumi from "@pulumi/pulumi";
import { Optional, TextMap } from "../inputTypes";

/** What to copy and run, and on which workers. */
export interface CommandArgs {
    /**
     * The TPU. The command runs again whenever the TPU is replaced or a slice is repaired.
     *
     * Changing it runs the command again.
     */
    tpu: pulumi.Input<QueuedResource>;
    /**
     * A script for bash, run in the home folder of every worker at once. It may be left out if `copy` is given.
     *
     * Changing it runs the command again.
     *
     * @example
     * run: "python src/train.py --resume"
     */
    run?: Optional<string>;
    /**
     * Local files or folders, and where they go on each worker, before `run`. Of a folder it leaves out `.git`,
     * `__pycache__` and what its `.gitignore` files name. Changed contents count as a change.
     *
     * Changing it runs the command again.
     *
     * @example
     * copy: { "./src": "src" }
     */
    copy?: Optional<TextMap>;
    /**
     * Variables for the script. Their values appear in no command line, log or plain state.
     *
     * Changing it runs the command again.
     *
     * @example
     * env: { BUCKET: "gs://my-checkpoints" }
     */
    env?: Optional<TextMap>;
    /**
     * The workers that run it: `"all"`, or a list of indexes into the `workers` of the TPU.
     *
     * Changing it runs the command again.
     *
     * @default "all"
     * @example
     * workers: [0]
     */
    workers?: Optional<"all" | pulumi.Input<number>[]>;
    /**
     * Whether to return once the script has started everywhere. A rerun or a delete ends the earlier run first.
     *
     * Changing it runs the command again.
     *
     * @default false
     */
    detach?: Optional<boolean>;
    /**
     * Any values whose change runs the command again.
     *
     * Changing it runs the command again.
     */
    triggers?: Optional<unknown>;
    /**
     * How to reach the workers. Without it, gcloud logs in, as for `gcloud compute tpus tpu-vm ssh`.
     *
     * Each field inside says what changing it does.
     */
    ssh?: Optional<SshArgs>;
}

/** How to reach the workers. Without it, gcloud logs in, as for `gcloud compute tpus tpu-vm ssh`. */
export interface SshArgs {
    /**
     * The user to log in as. OS Login takes its own user instead.
     *
     * Changing it runs the command again.
     *
     * @default gcloud's user
     * @example
     * user: "ml"
     */
    user?: Optional<string>;
    /**
     * The text of a private key with no passphrase. It needs `user`. Without it, gcloud logs in.
     *
     * Changing it does not run the command again.
     */
    privateKey?: Optional<string>;
    /**
     * Whether to take the internal address of a worker that has an external one too.
     *
     * Changing it does not run the command again.
     *
     * @default false
     */
    internalIp?: Optional<boolean>;
    /**
     * Whether to connect through Identity-Aware Proxy. Its tunnel needs gcloud.
     *
     * Changing it does not run the command again.
     *
     * @default false
     */
    iap?: Optional<boolean>;
    /**
     * OpenSSH's options, as `man ssh_config` names them. They outrank the library's own.
     *
     * Changing it does not run the command again.
     *
     * @example
     * options: { ProxyJump: "bastion" }
     */
    options?: Optional<TextMap>;
}
