/**
 * Keeps a home folder on this machine for each worker that is up. Clients run their scripts in these folders themselves:
 * the emulator starts no process, and only ends those of a worker that is gone.
 */
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, sep } from "node:path";
import envPaths from "env-paths";
import { World } from "./state/world";

/** Clients give a worker's processes this variable, with the home folder as its value. */
const MARK = "PULUMI_TPU_LOCAL_WORKER=";
const DOWN_STATES = ["PREEMPTED", "TERMINATED", "STOPPED", "DELETING"];
const CHECK_MS = 100;

export const NEEDS_LINUX = "Local workers need Linux, as a TPU's workers run it. Use a Linux container or VM.";

function isWithin(pid: string, folder: string): boolean {
    const variables = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    return variables.some((variable) => (variable + sep).startsWith(MARK + folder + sep));
}

/** Ends the processes of the workers in `folder`, as a loss of power would: all are stopped before any can see another end. */
function endProcesses(folder: string): void {
    const stopped = new Set<number>();
    for (let before = -1; stopped.size > before;) {
        before = stopped.size;
        for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
            try {
                if (isWithin(pid, folder) && process.kill(Number(pid), "SIGSTOP")) stopped.add(Number(pid));
            } catch {
                // The process has ended, or is another user's.
            }
        }
    }
    for (const pid of stopped) {
        try {
            process.kill(pid, "SIGKILL");
        } catch {
            // Someone else has ended it.
        }
    }
}

function remove(folder: string): void {
    endProcesses(folder);
    try {
        rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch {
        // A script may have made files that cannot be removed, such as Go's read-only cache.
    }
}

function workersUp({ places }: World): string[] {
    return [...places.values()].flatMap(({ slice: { node, boot, accelerator } }) =>
        node && boot && !DOWN_STATES.includes(node.state ?? "")
            ? Array.from({ length: accelerator.workers }, (_, index) => `tpu.${node.id}-${index}`)
            : [],
    );
}

export interface LocalWorkers {
    /** Brings the folders up to the emulator's state. */
    update: () => void;
    close: () => void;
}

/** Call it once the port is ours, as it clears what an earlier emulator on that port has left. */
export function startLocalWorkers(world: World, host: string): LocalWorkers {
    const [, port = ""] = host.split(":");
    const root = join(envPaths("pulumi-tpu", { suffix: "" }).cache, "local-workers", port);
    remove(root);
    mkdirSync(join(root, "bucket"), { recursive: true, mode: 0o700 });

    let present = new Set<string>();
    function update(): void {
        world.catchUp();
        // An id that `editNode` has set need not be a file's name.
        const wanted = new Set(workersUp(world).filter((name) => /^[\w.-]+$/.test(name)));
        for (const name of present) if (!wanted.has(name)) remove(join(root, name));
        for (const name of wanted) if (!present.has(name)) mkdirSync(join(root, name), { recursive: true });
        present = wanted;
    }
    const timer = setInterval(update, CHECK_MS);
    function close(): void {
        clearInterval(timer);
        process.off("exit", close);
        remove(root);
    }
    process.on("exit", close);
    return { update, close };
}
