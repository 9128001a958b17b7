/**
 * The part of the worker's program that reads a run's record, and reports it.
 *
 * A command has a folder on each worker, in which `began` is as old as the run's first attempt. Its `run` subfolder is the
 * record of the last attempt. Records of format 1 have only an id in `id`, and lack the files from `offset` on.
 *
 * - `id` holds the run's id, the attempt's number and the count of restarts. An attempt is started only once.
 * - `alive` is locked for as long as the script's supervisor lives, so a reboot unlocks it.
 * - `session` identifies the script's session and the boot. `detached` is there for a detached script.
 * - `exit` holds the exit code. `output` and `output.1` hold what the script printed.
 * - `offset` is the place of `output` in all that was printed, and `line` is the line at which the script failed.
 * - `stopped` is there if we have ended the attempt. It names the attempt that is to follow, as `id` would, if any is.
 * - `leftovers` was last written when processes were seen after the script's end, `chips` when a process had the chips
 *   open, and `chips-after` when both held.
 */

export const TAIL_BYTES = 8192;

export const RECORD = `
cd || exit
folder=$PWD/.pulumi-tpu/$name
run=$folder/run
read -r this_boot </proc/sys/kernel/random/boot_id
fail() { reply refused "$(printf %s "$*" | tail -n 3 | tr '\\n' ' ')"; exit; }
read_code() { read -r code 2>/dev/null <"$run/exit"; [[ $code ]]; }
is_alive() { local code=; [[ -e $run/alive ]] && ! read_code && ! flock -sn 7 7<"$run/alive"; }
read_record() {
    held_id= held_attempt= held_restarts= held_stop=
    read -r held_id held_attempt held_restarts <"$run/id"
    : "\${held_attempt:=1}"
    if [[ -e $run/stopped ]]; then read -r held_stop <"$run/stopped"; held_stop=,\${held_stop// /,}; fi
    version=$held_id,$held_attempt,$held_stop
    [[ $held_id ]]
} 2>/dev/null
holds_attempt() { read_record && [[ $held_id == "$id" ]] && (( held_attempt >= attempt )); }
report() {
    local alive= code= line= boot= processes=() names= tail= pid
    if is_alive; then alive=1; fi
    read_record || { reply report "version=$version"; return; }
    read_code
    read -r _ _ boot <"$run/session"
    read -r line <"$run/line"
    if [[ -e $run/detached && $code == 0 ]]; then note_processes; fi
    if [[ $processes ]]; then names=$(for pid in "\${processes[@]::20}"; do cat "/proc/$pid/comm"; done | base64 -w 0); fi
    if [[ $code != 0 ]]; then tail=$(tail -qc ${TAIL_BYTES} "$run/output.1" "$run/output" | tail -c ${TAIL_BYTES} | base64 -w 0); fi
    reply report "version=$version run=$held_id attempt=$held_attempt restarts=$held_restarts stop=$held_stop" \\
        "alive=$alive code=$code line=$line boot=$boot this_boot=$this_boot names=$names tail=$tail" \\
        $(cd "$run" && stat -c '%n=%.3Y' id output exit leftovers chips chips-after; date +now=%s.%3N)
} 2>/dev/null`;
