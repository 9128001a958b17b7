// Generated from src/schema by `npm run generate`. Do not edit.

import { QueuedResource } from "../queuedResource";
import * as pulumi from "@pulumi/pulumi";
import { Duration, Optional, TextMap } from "../inputTypes";

/** What to copy and run, and on which workers. */
export interface CommandArgs {
    /**
     * The TPU to run on. The command runs again whenever the TPU is replaced or a slice is repaired.
     *
     * Changing it runs the command again.
     */
    tpu: pulumi.Input<QueuedResource>;
    /**
     * A bash script, which runs on every worker at once. It may be left out if `copy` is given. The script starts in
     * the worker's home folder, and ends at the first command that fails.
     *
     * Changing it runs the command again.
     *
     * @example
     * run: "python src/train.py --resume"
     */
    run?: Optional<string>;
    /**
     * Local files or folders, and where they go on each worker, before `run`. Of a folder in a git repository, the
     * files that git tracks or does not ignore are sent. Changed contents count as a change.
     *
     * Changing it runs the command again.
     *
     * @example
     * copy: { "./src": "src" }
     */
    copy?: Optional<TextMap>;
    /**
     * Files or folders on the workers, and the local folders that get them when the run ends. Each worker gets a
     * subfolder, named by its index. The files of a failed attempt go to the data folder instead.
     *
     * Changing it does not run the command again.
     *
     * @example
     * fetch: { out: "./results" }
     */
    fetch?: Optional<TextMap>;
    /**
     * Variables for the script. Their values appear in no command line or plain state.
     *
     * Changing it runs the command again.
     *
     * @example
     * env: { BUCKET: "gs://my-checkpoints" }
     */
    env?: Optional<TextMap>;
    /**
     * The workers that run the script: `"all"`, or a list of indexes into the `workers` of the TPU.
     *
     * Changing it runs the command again.
     *
     * @default "all"
     * @example
     * workers: [0]
     */
    workers?: Optional<"all" | pulumi.Input<number>[]>;
    /**
     * Makes `up` return once the script has started everywhere. A rerun or a delete ends the earlier run first.
     *
     * Changing it runs the command again.
     *
     * @default false
     */
    detach?: Optional<boolean>;
    /**
     * How often `keep` starts a failed or stalled detached job again on the same TPU, on all its workers. A
     * preemption or a reboot does not count.
     *
     * Changing it does not run the command again.
     *
     * @default 0
     * @example
     * maxRestarts: 3
     */
    maxRestarts?: Optional<number>;
    /**
     * A run in which no worker has printed for this long has failed.
     *
     * Changing it does not run the command again.
     *
     * @example
     * stallTimeout: "30m"
     */
    stallTimeout?: Optional<Duration>;
    /**
     * Any values whose change runs the command again.
     *
     * Changing it runs the command again.
     */
    triggers?: Optional<unknown>;
    /**
     * How to reach the workers. By default gcloud logs in, as for `gcloud compute tpus tpu-vm ssh`.
     *
     * Each field inside says what changing it does.
     */
    ssh?: Optional<SshArgs>;
}

/** How to reach the workers. By default gcloud logs in, as for `gcloud compute tpus tpu-vm ssh`. */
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
     * The text of a private key with no passphrase. Give `user` too. Without a key, gcloud logs in.
     *
     * Changing it does not run the command again.
     */
    privateKey?: Optional<string>;
    /**
     * Uses a worker's internal address, even if it has an external address.
     *
     * Changing it does not run the command again.
     *
     * @default false
     */
    internalIp?: Optional<boolean>;
    /**
     * Connects through Identity-Aware Proxy. The tunnel needs gcloud.
     *
     * Changing it does not run the command again.
     *
     * @default false
     */
    iap?: Optional<boolean>;
    /**
     * OpenSSH's options, as `man ssh_config` names them. They outrank the options that pulumi-tpu sets.
     *
     * Changing it does not run the command again.
     *
     * @example
     * options: { ProxyJump: "bastion" }
     */
    options?: Optional<TextMap>;
}
