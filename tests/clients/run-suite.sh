#!/usr/bin/env bash
# Runs all the unit tests of clFFT's suite, and a seeded sample of its accuracy tests.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/clients/loader.sh
source "$here/loader.sh"

usage() {
    cat >&2 <<EOF
usage: run-suite.sh [OPTION...] LIBDIR FOLDER
Runs FOLDER/Test, from build-suite.sh, on the libclFFT.so.2 in LIBDIR. Logs go to FOLDER/logs.
  -n COUNT    accuracy tests to draw (300)
  -s SEED     seed of the draw and of the suite's random cases (1)
  -j JOBS     processes at a time (one for each core)
  -p COUNT    tests in each process (20)
  -t SECONDS  stop after this long; tests not finished by then count as failures
  -c          let the tests of a process share one OpenCL context, which is quicker on a GPU
EOF
    exit 2
}

sample=300 seed=1 jobs=$(nproc) per_process=20 deadline=1000000
while getopts n:s:j:p:t:c option; do
    [[ $option == c || ${OPTARG:-} =~ ^[1-9][0-9]{0,8}$ ]] || usage
    case $option in
    n) sample=$OPTARG ;;
    s) seed=$OPTARG ;;
    j) jobs=$OPTARG ;;
    p) per_process=$OPTARG ;;
    t) deadline=$OPTARG ;;
    c) export SUITE_ONE_CONTEXT=1 ;;
    *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# == 2)) || usage
libdir=$(realpath "$1")
folder=$(realpath "$2")

# A folder that was carried to another machine holds the suite's own libraries in lib/.
export LD_LIBRARY_PATH=$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
suite=("$folder/Test" --noInfoCL --seed "$seed")
# Some tests switch kernel dumps on, which go to the working directory.
rm -rf "$folder/logs"
mkdir "$folder/logs"
cd "$folder/logs"

list_tests() {
    run_on "$libdir" "${suite[@]}" --gtest_list_tests |
        awk '/^[^ ]+\.$/ { group = $1 } group && /^  / { print group $1 }' | grep -v DISABLED_
}

# A generator of our own draws the same sample with every awk.
draw() {
    awk -v state="$seed" '{ state = state * 48271 % 2147483647; print state, $0 }' |
        sort -n | awk -v count="$sample" 'NR <= count { print $2 }'
}

# Turns a log into lines of "VERDICT TEST". The suite passes a test that it skipped; we do not.
verdicts() {
    awk -v unfinished="$1" '
        /\[ RUN      \]/          { test = $NF; skipped = 0 }
        /skipping test/           { skipped = 1 }
        test && /\[       OK \]/  { print (skipped ? "skipped" : "passed"), test; test = "" }
        test && /\[  FAILED  \]/  { print "failed", test; test = "" }
        END                       { if (test) print unfinished, test }'
}

# Runs the tests listed in a file. After a crash, a new process takes the tests that are left.
run_shard() {
    local shard=$1 left status unfinished
    : >"$shard.verdicts"
    while left=$(awk 'FILENAME == ARGV[1] { seen[$2]; next } !($0 in seen)' "$shard.verdicts" "$shard") &&
        [[ -n $left ]] && ((SECONDS < deadline)); do
        status=0 unfinished=crashed
        run_on "$libdir" timeout --foreground -k 5 $((deadline - SECONDS + 1)) "${suite[@]}" \
            "--gtest_filter=${left//$'\n'/:}" >"$shard.last" 2>&1 || status=$?
        ((status != 124)) || unfinished=timed-out
        cat "$shard.last" >>"$shard.log"
        if grep -q '^WRONG LIBRARY' "$shard.last" || ! grep -q '\[ RUN      \]' "$shard.last"; then
            break
        fi
        verdicts "$unfinished" <"$shard.last" >>"$shard.verdicts"
        # gtest exits with 0 or 1, so anything else after its summary is a crash at exit.
        if ((status > 1 && status != 124)) && grep -q '^\[  PASSED  \]' "$shard.last"; then
            echo "crashed $shard-at-exit" >>"$shard.verdicts"
        fi
    done 2>>"$shard.log"
    printf '%4d s: %d of %d tests run\n' "$SECONDS" "$(cat shard*.verdicts | wc -l)" "$(wc -l <chosen)"
}

list_tests >all
{ grep '^clfft_UnitTest\.' all; grep -v '^clfft_UnitTest\.' all | draw; } >chosen
split -d -a 5 -l "$per_process" chosen shard

running=0
for shard in shard?????; do
    ((running++ < jobs)) || wait -n || true
    run_shard "$shard" &
done
wait

cat shard*.verdicts >verdicts
awk -v logs="$PWD" '
    FILENAME == ARGV[1] { expected[$1]; next }
    FILENAME == ARGV[2] { verdict[$1] = "not-run"; next }
                        { verdict[$2] = $1 }
    END {
        for (test in verdict) {
            result = verdict[test]
            if (test in expected && (result == "failed" || result == "crashed")) result = "known-difference"
            else if (result != "passed") bad++
            if (result != "passed" && result != "not-run") print result, test | "sort"
            count[(test ~ /^clfft_UnitTest/ ? "unit" : "accuracy") " tests, " result]++
        }
        close("sort")
        for (kind in count) print kind ": " count[kind] | "sort"
        close("sort")
        print (bad ? "FAIL: " bad " tests; the logs are in " logs : "PASS")
        exit bad > 0
    }' "$here/suite-differences.txt" chosen verdicts
