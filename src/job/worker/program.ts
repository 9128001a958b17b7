/**
 * The bash that runs on a worker. It needs coreutils, util-linux, findutils, tar, grep and awk. Each action ends with a `report` of the
 * record as it then is, or with `refused` and a reason.
 */
import { shellWord } from "../../ssh/text";
import { FILES } from "./files";
import { KEEP_OUTPUT, SEND_OUTPUT } from "./output";
import { PROCESSES } from "./processes";
import { RECEIVE_PATH } from "./receive";
import { RECORD } from "./record";
import { LIST_FILES, SEND_FILES, SEND_PATH } from "./results";
import { SUPERVISOR } from "./supervisor";

/** With `seen`, an action is carried out only if the record is still as the caller has seen it. */
const STOP = `
lock_record() {
    local error
    [[ -d $folder ]] || error=$(mkdir -p -m 700 "$folder" 2>&1) || fail "$error"
    exec 9>"$folder/lock" && flock 9 || fail "$folder/lock could not be locked."
    read_record
    if [[ $seen && $seen != "$version" ]]; then report; exit; fi
}
stop_attempt() {
    [[ $held_id ]] || { mkdir -p "$run" && echo "$id 0 0" >"$run/id" && read_record; }
    echo "$1" >"$run/stopped"
    end_processes
}`;

/** The files arrive before the lock is taken, as a dead connection can keep that step waiting for hours. */
const PREPARE = `
is_booting() {
    local uptime
    read -r uptime _ </proc/uptime
    (( \${uptime%.*} < boot_seconds )) &&
        systemctl show -p ActiveState -p Job google-startup-scripts.service | grep -qE '^(ActiveState=activating|Job=[1-9])'
} 2>/dev/null
prepare() {
    local error
    if holds_attempt; then return; fi
    if is_booting; then reply booting; exit; fi
    error=$(printf %s "$script" | "$BASH" -O extglob -n 2>&1) || { error=\${error%%$'\\n'*}; fail "Bash cannot parse the script: \${error#*: }"; }
    [[ -d $folder ]] || error=$(mkdir -p -m 700 "$folder" 2>&1) || fail "$error"
    receive_files
}`;

const AWAIT = `
await_end() {
    if [[ $! ]]; then wait $!; else flock -s 7 7<"$run/alive"; fi 2>/dev/null
    if [[ $with_output ]]; then send_run; fi
}`;

const START = `
start_attempt() {
    if [[ $held_id ]]; then stop_attempt "$id $attempt $restarts"; fi
    unpack_files
    # The clock of a file system moves in steps, and the script's first file must be newer than this one.
    if [[ $held_id != "$id" ]]; then : >"$folder/began"; sleep 0.01; fi
    if [[ -e $run ]]; then rm -rf "$run"; fi
    mkdir "$run" && printf %s "$prelude$script" >"$run/script" && echo '   ' >"$run/exit" && echo 0 >"$run/offset" &&
        { [[ ! $detach ]] || : >"$run/detached"; } && exec 8>"$run/alive" && flock 8 &&
        echo "$id $attempt $restarts" >"$run/id" || fail "$run could not be written. Is the disk full?"
    # Without job control, bash ignores SIGINT in the background, and the script could inherit that.
    set -m
    supervise </dev/null &>/dev/null 9>&- &
    set +m
    exec 8>&-
}
prepare
lock_record
holds_attempt || start_attempt
exec 9>&-
reply started
[[ $is_left_running ]] || await_end`;

/** The script is read from a pipe, so that it shows in no command line. */
const EXEC = `
bash --norc <(printf %s "$script") </dev/null 2>&1
reply exited $?`;

const reporting = (...parts: string[]): string => [RECORD, PROCESSES, ...parts, "report"].join("\n");

const ACTIONS = {
    /** Does all that may fail before a start, and touches no running attempt. */
    prepare: reporting(FILES, PREPARE, "prepare"),
    /** Ends whatever runs, to make way for an attempt. */
    makeWay: reporting(STOP, "lock_record", 'holds_attempt || stop_attempt "$id $attempt $restarts"'),
    /** Ends whatever runs, with nothing to follow. */
    stop: reporting(STOP, "lock_record", "stop_attempt", 'rm -f "$folder"/archive.*'),
    start: reporting(FILES, PREPARE, STOP, KEEP_OUTPUT, SUPERVISOR, SEND_OUTPUT, AWAIT, START),
    await: reporting(SEND_OUTPUT, AWAIT, "reply started", "await_end"),
    report: reporting(),
    output: reporting(SEND_OUTPUT, "send_run"),
    sendPath: reporting(SEND_PATH),
    receivePath: reporting(RECEIVE_PATH),
    listFiles: reporting(LIST_FILES),
    sendFiles: reporting(SEND_FILES),
    sendArchive: reporting('cat "$folder/archive.$archive" 2>/dev/null'),
    exec: EXEC,
};

export type Action = keyof typeof ACTIONS;
export type Variables = Record<string, string | number | boolean | string[] | undefined>;

function literal(value: Variables[string]): string {
    if (Array.isArray(value)) return `(${value.map(shellWord).join(" ")})`;
    return shellWord(value === false || value === undefined ? "" : String(value));
}

/** Every connection sends the program, so the comments and the indentation stay here. */
const compact = (bash: string): string => bash.replace(/^ *(#.*\n)?/gm, "");

/** A program with its variables set. */
export const workerProgram = (action: Action, variables: Variables): string =>
    Object.entries(variables)
        .map(([variable, value]) => `${variable}=${literal(value)}\n`)
        .join("") + compact(ACTIONS[action]);
