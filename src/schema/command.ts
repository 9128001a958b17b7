/** The arguments and outputs of a `Command`. After an edit, run `npm run generate`. */
import { z } from "zod";
import { about, field, flag, object } from "./shapes";
import { duration, durationMs, text } from "./values";

const MAX_SCRIPT_LENGTH = 1_000_000;
/** Linux starts no program with a variable of 128 KiB. */
const MAX_VALUE_BYTES = 100_000;
const MAX_PATH_LENGTH = 1024;

/** Linux gives a program 2 MiB for all of its variables and arguments, and the script needs some of that. */
const MAX_ENV_BYTES = 1_000_000;

/** Bash sets these itself, so a script would not see the value that it was given. */
const BASH_NAMES = [
    ...[
        "BASH",
        "BASHOPTS",
        "BASHPID",
        "BASH_ALIASES",
        "BASH_ARGC",
        "BASH_ARGV",
        "BASH_ARGV0",
        "BASH_CMDS",
        "BASH_COMMAND",
    ],
    ...["BASH_EXECUTION_STRING", "BASH_LINENO", "BASH_SOURCE", "BASH_SUBSHELL", "BASH_VERSINFO", "BASH_VERSION"],
    ...["COMP_WORDBREAKS", "DIRSTACK", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "FUNCNAME", "GROUPS", "HISTCMD", "IFS"],
    ...["LINENO", "OPTERR", "OPTIND", "PIPESTATUS", "PPID", "RANDOM", "SECONDS", "SHELLOPTS", "SRANDOM", "UID"],
];
const OWN_NAME = /^PULUMI_TPU_(WORKERS?|SLICE|ZONE|ATTEMPT|RUN)$/;

const hasNoNul = [
    (value: string): boolean => !value.includes("\0"),
    "holds a NUL character, as a file saved in UTF-16 does. Save it as UTF-8, or encode it as base64.",
] as const;

const script = z
    .string()
    .max(MAX_SCRIPT_LENGTH, `is over ${MAX_SCRIPT_LENGTH} characters. Send it with \`copy\`, and run that file.`)
    .refine(...hasNoNul);

const path = z
    .string()
    .min(1, 'is empty. Write "." for the program\'s folder, or for the home folder of a worker.')
    .max(MAX_PATH_LENGTH)
    .refine(...hasNoNul);

const variableName = z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "is not a variable's name. Use letters, digits and _, and start with a letter.")
    .refine(
        (name) => !BASH_NAMES.includes(name) && !OWN_NAME.test(name),
        "is set by bash or by pulumi-tpu. Choose another name.",
    );

const variableValue = text
    .refine(...hasNoNul)
    .refine(
        (value) => Buffer.byteLength(value) <= MAX_VALUE_BYTES,
        `is over ${MAX_VALUE_BYTES} bytes. Send it as a file, with \`copy\`.`,
    );

/** Linux counts a pointer for each variable too. */
const envBytes = (env: Record<string, string>): number =>
    Object.entries(env).reduce((bytes, [name, value]) => bytes + Buffer.byteLength(`${name}=${value}`) + 9, 0);

const variables = z
    .record(variableName, about(variableValue, { kind: "text" }))
    .refine(
        (env) => envBytes(env) <= MAX_ENV_BYTES,
        `is over ${MAX_ENV_BYTES} bytes in all. Send large values as files, with \`copy\`.`,
    );

const workerIndexes = z.unknown().transform((value, context): number[] | undefined => {
    if (value === "all") return undefined;
    const indexes = z.array(z.int().min(0)).min(1).safeParse(value).data;
    if (indexes) return [...new Set(indexes)].sort((a, b) => a - b);
    context.addIssue({ code: "custom", message: 'must be "all", or a list of indexes from 0 up, such as [0, 2].' });
    return z.NEVER;
});

export const userName = z
    .string()
    .trim()
    .regex(/^\w[\w.-]{0,63}$/, "is not a user's name on Linux. Use letters, digits and _ . - only.");

const privateKey = z
    .string()
    .max(20_000)
    .regex(
        /^\s*-----BEGIN [A-Z ]*PRIVATE KEY-----\s*\n/,
        'is not a private key. Pass the contents of the file that has no ".pub", with its line breaks, and not its path.',
    );

/** People also write options as OpenSSH takes them: `["Port=2222"]`. */
const sshOptions = z.preprocess(
    (value): unknown =>
        Array.isArray(value)
            ? Object.fromEntries(value.map((line) => /^([^= ]*)[= ]*(.*)$/s.exec(String(line))?.slice(1) ?? []))
            : value,
    z.record(
        z.string().regex(/^[A-Za-z]\w*$/, "is not an option of OpenSSH. Write them like { Port: 2222 }."),
        about(
            text.refine((value) => /^[^\0\r\n]+$/.test(value), "must be one line of text."),
            { kind: "text" },
        ),
    ),
);

export const sshSchema = object({
    user: field(userName, {
        doc: "The user to log in as. OS Login takes its own user instead.",
        defaultText: "gcloud's user",
        change: "update",
        example: "ml",
    }),
    privateKey: field(privateKey, {
        doc: "The text of a private key with no passphrase. Give `user` too. Without a key, gcloud logs in.",
        change: "setting",
        secret: true,
    }),
    internalIp: flag("Uses a worker's internal address, even if it has an external address.", "setting"),
    iap: flag("Connects through Identity-Aware Proxy. The tunnel needs gcloud.", "setting"),
    options: field(sshOptions, {
        doc: "OpenSSH's options, as `man ssh_config` names them. They outrank the options that pulumi-tpu sets.",
        change: "setting",
        example: { ProxyJump: "bastion" },
    }),
});

/** What the program sends in place of a `QueuedResource`. */
const tpu = z.object(
    {
        name: z.string().regex(/^projects\/[^/]+\/locations\/[^/]+\/queuedResources\/[^/]+$/),
        createTime: z.string().optional(),
        /** A new id makes the engine see a change. The provider reads the addresses from Google. */
        nodes: z.array(z.object({ id: z.string() })).optional(),
        /** Some of its arguments, which say how large it will be, and whether it is replaced when it ends. */
        declared: z.unknown().optional(),
    },
    "must be a `QueuedResource`. Pass the resource itself, as in `tpu: train`.",
);

export const commandSchema = object({
    tpu: about(tpu, {
        doc: "The TPU to run on.",
        detail: "The command runs again whenever the TPU is replaced or a slice is repaired.",
        kind: "tpu",
        change: "update",
    }),
    run: field(script, {
        doc: "A bash script, which runs on every worker at once. It may be left out if `copy` is given.",
        detail: "The script starts in the worker's home folder, and ends at the first command that fails.",
        change: "update",
        example: "python src/train.py --resume",
    }),
    copy: field(z.record(path, about(path, { kind: "text" })), {
        doc:
            "Local files or folders, and where they go on each worker, before `run`. Of a folder in a git repository, " +
            "the files that git tracks or does not ignore are sent.",
        detail: "Changed contents count as a change.",
        change: "update",
        example: { "./src": "src" },
    }),
    fetch: field(z.record(path, about(path, { kind: "text" })), {
        doc: "Files or folders on the workers, and the local folders that get them when the run ends.",
        detail: "Each worker gets a subfolder, named by its index. The files of a failed attempt go to the data folder instead.",
        change: "setting",
        example: { out: "./results" },
    }),
    env: field(variables, {
        doc: "Variables for the script. Their values appear in no command line or plain state.",
        change: "update",
        secret: true,
        example: { BUCKET: "gs://my-checkpoints" },
    }),
    workers: about(workerIndexes.optional(), {
        doc: 'The workers that run the script: `"all"`, or a list of indexes into the `workers` of the TPU.',
        kind: "indexes",
        change: "update",
        default: "all",
        example: [0],
    }),
    detach: flag(
        "Makes `up` return once the script has started everywhere.",
        "update",
        "A rerun or a delete ends the earlier run first.",
    ),
    maxRestarts: about(z.int().min(0).optional(), {
        doc: "How often `keep` starts a failed or stalled detached job again on the same TPU, on all its workers.",
        detail: "A preemption or a reboot does not count.",
        change: "setting",
        defaultText: "0",
        example: 3,
    }),
    stallTimeout: field(
        about(
            duration.refine(
                (value) => (durationMs(value) ?? 0) >= 1000,
                "is under a second. Leave it out for no limit.",
            ),
            { kind: "duration" },
        ),
        {
            doc: "A run in which no worker has printed for this long has failed.",
            change: "setting",
            example: "30m",
        },
    ),
    triggers: about(z.unknown().optional(), {
        doc: "Any values whose change runs the command again.",
        kind: "any",
        change: "update",
    }),
    ssh: field(
        sshSchema,
        "How to reach the workers. By default gcloud logs in, as for `gcloud compute tpus tpu-vm ssh`.",
    ),
});

export type CommandValues = z.output<typeof commandSchema>;

export const commandStates = z.enum(["waiting", "started", "succeeded", "failed", "interrupted", "lost"]);

export const commandOutputSchema = z.object({
    state: about(commandStates, {
        doc:
            "How the last `up` left the command. A detached command is `started`, however it has ended since, " +
            "and `lost` once a refresh has found that a worker rebooted.",
    }),
    runId: about(
        z.string(),
        "An id that is new for each run, for the `triggers` of a later command. Empty before the first run.",
    ),
});
