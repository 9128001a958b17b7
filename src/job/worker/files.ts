/** The part of the worker's program that receives and unpacks a `copy`. The command's folder keeps its last archive. */
import { MANIFEST_NAME } from "../../ssh/copy/archive";

export const FILES = `
archive_file=$folder/archive.$archive
receive_files() {
    local error partial=$folder/partial.$$
    [[ $archive && ! -e $archive_file ]] || return 0
    (( archive_bytes )) || fail "The archive of the command's files is neither on this worker nor on the machine that starts it."
    trap 'rm -f "$folder/partial.$$"' EXIT
    reply send
    error=$(head -c "$archive_bytes" 2>&1 >"$partial") || fail "The files could not be stored: $error"
    (( $(stat -c %s "$partial") == archive_bytes )) || fail "Only a part of the files arrived."
    mv "$partial" "$archive_file"
}
remove_if_unchanged() {
    local type=\${1::1} hash=\${1:1:64} path=\${1:65} parent
    case $type in
        f) [[ -f $path && ! -L $path && $(sha256sum <"$path") == "$hash"* ]] && rm -f -- "$path" ;;
        s) [[ -L $path && $(readlink -n -- "$path" | sha256sum) == "$hash"* ]] && rm -f -- "$path" ;;
        d) rmdir -- "$path" ;;
    esac || return 0
    parent=\${path%/*}
    [[ $path == ?*/* ]] || return 0
    # Python's cache would keep the folder of a package that is gone.
    rm -rf -- "$parent/__pycache__"
    rmdir -p -- "$parent"
} 2>/dev/null
remove_outdated_files() {
    local entry manifest
    local -A wanted=()
    [[ -e $folder/manifest ]] && ! cmp -s "$folder/manifest" "$folder/manifest.new" || return 0
    # A file may have moved to the copy of another command.
    for manifest in "$folder/manifest.new" .pulumi-tpu/*."\${name#*.}"/manifest; do
        [[ ! $manifest -ef $folder/manifest ]] || continue
        while IFS= read -rd '' entry; do wanted[\${entry::1}\${entry:65}]=1; done <"$manifest"
    done
    while IFS= read -rd '' entry; do
        [[ \${wanted[\${entry::1}\${entry:65}]} ]] || remove_if_unchanged "$entry"
    done <"$folder/manifest"
}
unpack_files() {
    local error file
    for file in "$folder"/archive.*; do [[ $file == "$archive_file" || ! -e $file ]] || rm -f "$file"; done
    [[ $archive ]] || return 0
    {
        # Two commands may send the same file.
        flock 4
        tar -xzOf - --occurrence ${MANIFEST_NAME} <"$archive_file" >"$folder/manifest.new" 2>/dev/null
        remove_outdated_files
        mv "$folder/manifest.new" "$folder/manifest"
        error=$(tar -xzmPf - --no-same-owner --keep-directory-symlink --no-overwrite-dir \\
            --anchored --exclude=${MANIFEST_NAME} 2>&1 <"$archive_file") || fail "$error"
    } 4<.pulumi-tpu
}`;
