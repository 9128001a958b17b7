/** The part of the worker's program that lists and sends the files that a run has made. */

/** A tar archive follows `reply archive`. Exit code 1 only says that a file changed while it was read. */
const SEND_ARCHIVE = `
send_archive() {
    local error
    reply archive
    { error=$(tar -cf - --hard-dereference "$@" 2>&1 >&3); (( $? <= 1 )); } 3>&1 || fail "$error"
}`;

/** Sends the contents of the folder `path`, or the file. */
export const SEND_PATH = `${SEND_ARCHIVE}
[[ $path == /* ]] || path=./$path
if [[ -d $path ]]; then send_archive -C "$path" .
elif [[ -f $path ]]; then send_archive -h -C "\${path%/*}/" --no-unquote "./\${path##*/}"; fi`;

export const SEND_FILES = `${SEND_ARCHIVE}
send_archive --ignore-failed-read --no-recursion --null -T <(printf './%s\\0' "\${paths[@]}")`;

/**
 * Prints the size and path of each file that the run has made in the home folder, the smallest first. It leaves out hidden
 * files, installed packages, and other disks such as a mounted bucket. A record of format 1 has no `began`.
 */
export const LIST_FILES = `
began=$folder/began
[[ -e $began ]] || began=$run/id
if read_record && [[ $held_id == "$id" ]]; then
    reply list
    find . -xdev -mindepth 1 \\( -name '.*' -o -name __pycache__ -o -name site-packages -o -name node_modules \\) -prune \\
        -o -type f -readable -cnewer "$began" -printf '%s %P\\0' 2>/dev/null | sort -zn
fi`;
