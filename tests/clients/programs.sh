#!/usr/bin/env bash
# Usage: programs.sh LIBDIR
# Runs Debian's clFFT-client, gpyfft and ufo, unmodified, on the libclFFT.so.2 in LIBDIR.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/clients/loader.sh
source "$here/loader.sh"

libdir=$(realpath "${1:?usage: programs.sh LIBDIR}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
failures=0

# check NAME PATTERN COMMAND...: the command must succeed and print a line that matches.
check() {
    if run_on "$libdir" "${@:3}" >log 2>&1 && grep -Eq "$2" log; then
        echo "ok    $1"
    else
        echo "FAIL  $1"
        sed 's/^/      /' log
        failures=$((failures + 1))
    fi
}

# The client exits with 0 whether it passed or not.
client() { check "clFFT-client $*" '\*PASS\*' clFFT-client "$@"; }

client -x 1024
client -x 60 -y 32 -o
client -x 16 -y 8 -z 4 --inv
client -x 256 -y 16 -b 3 -o --inLayout 2 --outLayout 2
client -x 360 --double -o --inLayout 5 --outLayout 3
client -x 360 -o --inv --inLayout 3 --outLayout 5

pytest=(/usr/bin/python3 -B -m pytest -q -p no:cacheprovider)
check "gpyfft's 13 tests" '^13 passed' "${pytest[@]}" --pyargs gpyfft.test
check "3 ufo pipelines" '^3 passed' "${pytest[@]}" "$here/test_ufo.py"

((failures == 0))
