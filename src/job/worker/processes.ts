/** The part of the worker's program that finds, watches and ends the processes of a run. */

/** Every process of a run has this variable, unless it has cleared or overwritten its environment. */
export const MARK_VARIABLE = "PULUMI_TPU_RUN";

/**
 * Gets the paths of the marked processes, then every `/proc/PID/stat`. A run has the marked processes, those in the
 * script's session, and then their children and all that share a session with them.
 */
const SELECT_PROCESSES = String.raw`
    /^\/proc\// { split($0, path, "/"); ours[path[3]] = 1; next }
    {
        pid = $1; is_setsid[pid] = $2 == "(setsid)"
        sub(/^.*\) /, ""); state[pid] = $1; parent[pid] = $2; session[pid] = $4; start[pid] = $20
    }
    END {
        if (!(leader in start) || start[leader] == began) sessions[leader] = 1
        for (count = split(known, pids, " "); count; count--) ours[pids[count]] = 1
        do {
            grew = 0
            for (pid in state) {
                if (!(pid in ours) && (parent[pid] in ours || session[pid] in sessions)) { ours[pid] = 1; grew = 1 }
                # Until setsid has done its work, the script is in the session of its supervisor.
                if (pid in ours && !is_setsid[pid] && !(session[pid] in sessions)) { sessions[session[pid]] = 1; grew = 1 }
            }
        } while (grew)
        for (pid in ours) if (pid in state && state[pid] != "Z") print pid
    }`;

export const PROCESSES = `
mark_of() { printf -v mark '%s=%s %s %s' ${MARK_VARIABLE} "$folder" "$1" "$2"; }
find_processes() {
    local leader began boot mark
    processes=()
    read -r leader began boot 2>/dev/null <"$run/session" && [[ $boot == "$this_boot" ]] || return 0
    mark_of "$held_id" "$held_attempt"
    processes=($(
        { grep -lzxF "$mark" /proc/[0-9]*/environ; cat /proc/[0-9]*/stat; } 2>/dev/null |
            awk -v leader="$leader" -v began="$began" -v known="$1" '${SELECT_PROCESSES}'
    ))
}
uses_chips() {
    local pid files=()
    for pid in "\${processes[@]}"; do files+=(/proc/"$pid"/fd); done
    ls -l "\${files[@]}" 2>/dev/null | grep -qE '/dev/(accel|vfio/)[0-9]+$'
}
note_processes() {
    local code=
    read_code
    find_processes
    [[ $processes ]] || return 0
    if [[ $code ]]; then : >"$run/leftovers"; fi
    uses_chips || return 0
    : >"$run/chips"
    if [[ $code ]]; then : >"$run/chips-after"; fi
} 2>/dev/null
signal_processes() {
    local pid program
    # A launcher gets the signal before it sees its children die.
    for pid in $(printf '%s\\n' "\${processes[@]}" | sort -n); do
        # A tmux server would hang up on a trainer that is saving. It ends by itself with its last window.
        if [[ $1 == TERM ]] && read -r program <"/proc/$pid/comm" && [[ $program == "tmux: server" ]]; then continue; fi
        kill -s "$1" "$pid" || { [[ -e /proc/$pid && ! -O /proc/$pid ]] && sudo -n kill -s "$1" "$pid"; }
    done 2>/dev/null </dev/null
}
end_processes() {
    local processes=() asked= began=$SECONDS code=
    read_code
    # What a set-up has left running, such as a mount, is its result.
    if [[ $code == 0 && ! -e $run/detached ]]; then return; fi
    while find_processes "\${processes[*]}"; [[ $processes ]] || is_alive; do
        (( SECONDS - began < grace + 30 )) || fail "The earlier run does not end. Its processes are: \${processes[*]}"
        if [[ $asked ]] && (( SECONDS - began > grace )); then signal_processes KILL
        elif [[ ! $asked && $processes ]]; then signal_processes TERM; asked=1; fi
        sleep 0.1
    done
}`;
