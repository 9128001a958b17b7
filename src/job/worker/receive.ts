/** The part of the worker's program that receives what `cp` sends. */
import { MANIFEST_NAME } from "../../ssh/copy/archive";

/** With `file_name`, the input is that file, and `path` may be its folder. Otherwise it is an archive for the folder `path`. */
export const RECEIVE_PATH = `
[[ $path == /* ]] || path=./$path
if [[ ! $file_name ]]; then path=$path/; elif [[ -d $path || $path == */ ]]; then path=$path/$file_name; fi
[[ ! $file_name || ! -d $path ]] || fail "$path is a folder."
into=\${path%/*}/
partial=$(mkdir -p "$into" 2>&1 && mktemp "$into.pulumi-tpu-partial-XXXXXX" 2>&1) || fail "$partial"
trap 'rm -f "$partial"' EXIT
reply send
error=$(head -c "$bytes" 2>&1 >"$partial") || fail "$error"
(( $(stat -c %s "$partial") == bytes )) || fail "Only a part of the data arrived."
if [[ $file_name ]]; then error=$(chmod "$mode" "$partial" 2>&1 && mv -fT "$partial" "$path" 2>&1) || fail "$error"
else
    error=$(tar -xzmf - -C "$into" --no-same-owner --keep-directory-symlink --no-overwrite-dir \\
        --anchored --exclude=${MANIFEST_NAME} 2>&1 <"$partial") || fail "$error"
    rm -f "$partial"
fi`;
