/** The part of the worker's program that runs a script apart from the connection, and records how it ends. */
import { shellWord } from "../../ssh/text";

const NOTE_LINE =
    '{ [[ $- != *e* || $BASHPID != $$ ]] || { [[ $BASH_SOURCE == "$0" ]] && echo "$LINENO" || echo "${BASH_LINENO[-2]}"; }' +
    ' >"${0%/*}/line" || :; } 2>/dev/null';

/** It shares the script's first line, so that bash counts lines as the user does. */
export const SCRIPT_PRELUDE = `set -eE -o pipefail; trap ${shellWord(NOTE_LINE)} ERR; `;

export const SUPERVISOR = `
run_script() {
    local stat mark
    read -r stat <"/proc/$BASHPID/stat"
    stat=(\${stat##*) })
    echo "$BASHPID \${stat[19]} $this_boot" >session
    mark_of "$id" "$attempt"
    cd && hash setsid
    set -- "\${BASH_CMDS[setsid]}" "$BASH" "$folder/run/script" "\${variables[@]}" "$mark"
    unset variables stat
    export "\${@:4}"
    exec "\${@:1:3}"
}
watch_processes() {
    local processes began=$SECONDS
    while note_processes; [[ $processes ]] || is_alive; do
        if (( SECONDS - began < 30 )); then sleep 1; else sleep 5; fi
    done
}
note_leftovers() {
    local processes pid
    find_processes
    for pid in "\${processes[@]}"; do
        # A filter, such as tee, ends just after the script does.
        if [[ -e /proc/$pid/fd/0 && ! -p /proc/$pid/fd/0 ]]; then : >leftovers; fi
    done
}
supervise() {
    local code
    # From here on, nothing can touch the record of a later attempt.
    cd "$run" && run=. && read_record || exit
    if [[ $detach ]]; then watch_processes 8>&- & fi
    {
        read -r code
        if [[ $detach ]]; then note_leftovers; fi
        # The last output may arrive, but a process that the script left behind is not waited for.
        read -rt 2
    } < <(
        exec 8>&- 5>&1
        { (run_script) 2>&1 5>&-; echo $? >&5; } | keep_output
    )
    # The file has its space already, so the code is kept on a disk that the script has filled.
    printf %s "$code" 1<>exit
}`;
