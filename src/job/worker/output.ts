/** The part of the worker's program that keeps a script's output, and sends it. */

/** A worker keeps between one and two files of this size. */
export const OUTPUT_FILE_BYTES = 8 * 1024 * 1024;

/** It works in the record's folder. Whatever happens to the disk, it reads on, or the script would die of a closed pipe. */
export const KEEP_OUTPUT = `
skip_output() {
    local has_ended=
    while true; do
        if timeout 1 cat >/dev/null; then has_ended=1; fi
        printf '\\n[pulumi-tpu: output is missing here, as the disk was full]\\n' >>output && break
        [[ ! $has_ended ]] || break
    done
    [[ ! $has_ended ]]
}
keep_output() {
    local size=0 offset=0
    while [[ -e id ]]; do
        if stdbuf -o0 head -c $(( output_bytes - size )) >>output; then
            (( $(stat -c %s output) >= output_bytes )) || return
        else
            skip_output || return
        fi
        size=$(stat -c %s output || echo 0)
        (( size >= output_bytes )) || continue
        { flock 4; mv output output.1; : >output; printf %s $(( offset += size )) 1<>offset; } 4<id
        size=0
    done
    exec cat >/dev/null
}`;

/**
 * Sends what the record holds from `offset` on. Each piece follows a reply that says where it starts, and the reply `whole`
 * says that nothing more can come. A record of format 1 does not count what it has dropped, so its readers do, in `counted`.
 */
export const SEND_OUTPUT = `
count_dropped() {
    local last files=($(stat -Lc %i.%w /dev/fd/5 /dev/fd/6 | tr -d ' '))
    read -r last start <"$run/counted"
    case $last in
        "\${files[1]}") return ;;
        "\${files[0]}") start=$(( start + sizes[0] )) ;;
        *) start=$(( start + 2 * sizes[0] )) ;;
    esac
    echo "\${files[1]} $start" >"$run/counted"
}
send_file() {
    local fd=$1 start=$2 end=$3
    (( offset < end && start < end )) || return 0
    (( offset >= start )) || offset=$start
    reply output "$held_id $held_attempt $offset"
    tail -c +$(( offset - start + 1 )) <&"$fd" | head -c $(( end - offset ))
    offset=$end
}
send_output() {
    local start= older=$run/output.1 sizes
    [[ -s $run/output || -e $run/output.1 ]] || return 0
    {
        flock 4
        [[ -e $older ]] || older=/dev/null
        exec 5<"$older" 6<"$run/output"
        sizes=($(stat -Lc %s /dev/fd/5 /dev/fd/6))
        read -r start <"$run/offset" || [[ $start ]] || count_dropped
    } 4<"$run/id"
    send_file 5 $(( start - sizes[0] )) "$start"
    send_file 6 "$start" $(( start + sizes[1] ))
} 2>/dev/null
is_running() {
    local processes=()
    is_alive || { [[ -e $run/detached ]] && find_processes && [[ $processes ]]; }
}
send_rest() {
    local is_whole=
    is_running || is_whole=1
    send_output
    if [[ $is_whole ]]; then reply whole "$held_attempt"; fi
}
follow_output() {
    local first="$held_id $held_attempt"
    while is_running; do
        send_output
        # The input ends when the connection does.
        read -rt 0.3 || (( $? > 128 )) || exit
        read_record && [[ "$held_id $held_attempt" == "$first" ]] || return 0
    done
    send_rest
}
send_run() {
    read_record && [[ ! $id || $held_id == "$id" ]] || return 0
    # The offset counts in one attempt, and any other is sent from its start.
    [[ "$held_id $held_attempt" == "$offset_of" ]] || offset=0
    if [[ $follow ]]; then follow_output; else send_rest; fi
}`;
