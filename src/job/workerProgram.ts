/**
 * The bash that runs on a worker. It needs only coreutils, util-linux and tar.
 *
 * A command has a folder on each worker, whose `run` subfolder is the record of its last run:
 *
 * - `id` names the run. A run whose id is there is never started again.
 * - `alive` is locked for as long as the run's supervisor lives, so a reboot unlocks it.
 * - `session` identifies the script's session, `exit` holds its exit code, and `output` and `output.1` what it printed.
 */
import { shellWord } from "../ssh/text";

/** A worker keeps between one and two files of this size. */
export const OUTPUT_FILE_BYTES = 8 * 1024 * 1024;
export const TAIL_BYTES = 8192;
/** How long a run may take to end after SIGTERM, before SIGKILL. */
export const STOP_GRACE_SECONDS = 30;

const RECORD = `
cd || exit
folder=$PWD/.pulumi-tpu/$name
run=$folder/run
fail() { reply failed "$(printf %s "$*" | tail -n 3 | tr '\\n' ' ')"; exit; }
is_recorded() { local found; read -r found 2>/dev/null <"$run/id" && [[ -z $id || $found == "$id" ]]; }
read_code() { read -r code 2>/dev/null <"$run/exit"; [[ $code ]]; }
is_alive() { local code=; [[ -e $run/alive ]] && ! read_code && ! flock -sn 7 7<"$run/alive"; }
report_end() {
    local code= tail
    read_code
    if [[ $code != 0 ]]; then tail=$(cat "$run/output.1" "$run/output" 2>/dev/null | tail -c ${TAIL_BYTES} | base64 -w 0); fi
    if [[ $code ]]; then reply exited "$code $tail"; else reply lost "$tail"; fi
}`;

/** A session, and not only a process group, since `timeout` and `torchrun` move their children out of the group. */
const END_RUN = `
read_stat() { local line; read -r line 2>/dev/null <"/proc/$1/stat" && stat=(\${line##*) }); }
find_processes() {
    local pid boot this_boot began entry stat count=-1
    if read -r pid began boot 2>/dev/null <"$run/session"; then
        read -r this_boot </proc/sys/kernel/random/boot_id
        if [[ $boot == "$this_boot" ]] && { ! read_stat "$pid" || [[ \${stat[19]} == "$began" ]]; }; then sessions[pid]=1; fi
    fi
    processes=()
    while (( \${#sessions[@]} && count != \${#processes[@]} )); do
        count=\${#processes[@]}
        for entry in /proc/[0-9]*; do
            pid=\${entry#/proc/}
            read_stat "$pid" && [[ \${stat[0]} != Z && \${sessions[stat[3]]}\${processes[stat[1]]} ]] || continue
            processes[pid]=1 sessions[stat[3]]=1
        done
    done
}
signal_processes() {
    local pid
    for pid in "\${!processes[@]}"; do
        kill -s "$1" "$pid" || { [[ -e /proc/$pid && ! -O /proc/$pid ]] && sudo -n kill -s "$1" "$pid"; }
    done 2>/dev/null </dev/null
}
end_run() {
    local sessions=() processes=() asked= began=$SECONDS
    [[ -e $run/detached ]] || is_alive || return 0
    while find_processes; (( \${#processes[@]} )) || is_alive; do
        (( SECONDS - began < grace + 30 )) || fail "The earlier run does not end. Its processes are: \${!processes[*]}"
        if [[ $asked ]] && (( SECONDS - began > grace )); then signal_processes KILL
        elif [[ ! $asked ]] && (( \${#processes[@]} )); then signal_processes TERM; asked=1; fi
        sleep 0.1
    done
}`;

const AWAIT = `
await_end() {
    if [[ $! ]]; then wait $!; else flock -s 7 7<"$run/alive"; fi 2>/dev/null
    is_recorded || fail "Another run has ended this one, or its record in $folder was deleted."
    report_end
}`;

const START = `
keep_output() {
    cd "$run" && while stdbuf -o0 head -c "$output_bytes" >output && [[ -e output ]]; do
        [[ -s output ]] && (( $(wc -c <output) == output_bytes )) || return
        mv output output.1
    done
    # The disk is full or the record is gone, and the script must not die of a closed pipe.
    exec cat >/dev/null
}
run_script() {
    local stat boot
    read_stat "$BASHPID"
    read -r boot </proc/sys/kernel/random/boot_id
    echo "$BASHPID \${stat[19]} $boot" >"$run/session"
    hash setsid
    set -- "\${BASH_CMDS[setsid]}" "$BASH" "$run/script" "\${variables[@]}"
    unset variables stat
    export "\${@:4}"
    exec "\${@:1:3}"
}
supervise() {
    local code
    # The second read lets the last output arrive, but does not wait for a process that the script left behind.
    { read -r code; read -rt 2; } < <(
        exec 8>&- 5>&1
        { (run_script) 2>&1 5>&-; echo $? >&5; } | keep_output
    )
    # The file has its space already, so the code is kept on a disk that the script has filled.
    printf %s "$code" 1<>"$run/exit"
}
start() {
    local error archive=$folder/archive.$$
    [[ -d $folder ]] || error=$(mkdir -p -m 700 "$folder" 2>&1) || fail "$error"
    if (( archive_bytes )) && ! is_recorded; then
        # The files arrive before the lock is taken, as a dead connection can keep this waiting for hours.
        trap 'rm -f "$archive"' EXIT
        reply send
        error=$(head -c "$archive_bytes" 2>&1 >"$archive") || fail "The files could not be stored: $error"
        (( $(wc -c <"$archive") == archive_bytes )) || fail "Only a part of the files arrived."
    fi
    exec 9>"$folder/lock" && flock 9 || fail "$folder/lock could not be locked."
    if ! is_recorded; then
        end_run
        if (( archive_bytes )); then
            error=$(tar -xzmPf - --no-same-owner --keep-directory-symlink 2>&1 <"$archive") || fail "$error"
            rm -f "$archive"
        fi
        if [[ -e $run ]]; then rm -rf "$run"; fi
        mkdir "$run" && printf %s "$script" >"$run/script" && echo '   ' >"$run/exit" &&
            { [[ ! $detach ]] || : >"$run/detached"; } && exec 8>"$run/alive" && flock 8 && echo "$id" >"$run/id" ||
            fail "$run could not be written. Is the disk full?"
        # Without job control, bash ignores SIGINT in the background, and the script could inherit that.
        set -m
        supervise </dev/null &>/dev/null 9>&- &
        set +m
        exec 8>&-
    fi
    exec 9>&-
}
start
reply started
[[ $detach ]] || await_end`;

const STOP = `
if [[ -d $folder ]]; then
    exec 9>"$folder/lock" && flock 9
    if is_recorded; then end_run; rm -rf "$run"; fi
fi
reply stopped`;

const STATUS = `
if ! is_recorded; then reply not-started; elif is_alive; then reply running; else report_end; fi`;

const LOGS = `
is_recorded || { reply not-started; exit; }
cat "$run/output.1" 2>/dev/null
if [[ $follow ]] && is_alive; then
    flock -s 7 7<"$run/alive" &>/dev/null &
    tail -c +1 -F -s 0.2 --pid=$! "$run/output" 2>/dev/null
else
    cat "$run/output" 2>/dev/null
fi
${STATUS}`;

/** The script is read from a pipe, so that it shows in no command line. */
const EXEC = `
bash --norc <(printf %s "$script") </dev/null 2>&1
reply exited $?`;

const PROGRAMS = {
    start: RECORD + END_RUN + AWAIT + START,
    await: `${RECORD}${AWAIT}\nreply started\nawait_end`,
    stop: RECORD + END_RUN + STOP,
    status: RECORD + STATUS,
    logs: RECORD + LOGS,
    exec: EXEC,
};

type Value = string | number | boolean | string[];

function literal(value: Value): string {
    if (Array.isArray(value)) return `(${value.map(shellWord).join(" ")})`;
    return shellWord(value === false ? "" : String(value));
}

/** A program with its variables set. */
export const workerProgram = (name: keyof typeof PROGRAMS, variables: Record<string, Value>): string =>
    Object.entries(variables)
        .map(([variable, value]) => `${variable}=${literal(value)}\n`)
        .join("") + PROGRAMS[name];
