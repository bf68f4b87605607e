# shellcheck shell=bash
# What the shell tests share. Each check is a function, and any command in it that fails fails it.

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT

files_under() { (cd "$1" && find . ! -type d -printf '%P\n' | LC_ALL=C sort); }

# `set -e` ignores the status of `! command`.
refused() { if "$@"; then return 1; fi; }

run_checks() {
    local check status
    for check in "$@"; do
        # Under `if` or `||`, a failure in the middle of a check would go unnoticed.
        set +e
        (set -ex && "$check") >"$work/log" 2>&1
        status=$?
        set -e
        if ((status != 0)); then
            echo "FAIL  ${check//_/ }"
            cat "$work/log"
            exit 1
        fi
        echo "ok    ${check//_/ }"
    done
}
