#!/usr/bin/env bash
# Runs the bad-input test's driver and the cache-file reader under libFuzzer, on stable Rust.
# Usage: fuzz/run.sh [SECONDS [LIBFUZZER-OPTION...]]
set -euo pipefail
cd "$(dirname "$0")"

coverage=(-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table})
# With a named target, build scripts are spared the instrumentation.
host=$(rustc --print host-tuple)
RUSTFLAGS="${coverage[*]}" cargo build --target "$host" --target-dir target
mkdir -p corpus artifacts
exec "target/$host/debug/calls" corpus -artifact_prefix=artifacts/ -max_len=600 -len_control=0 \
    -timeout=60 -print_final_stats=1 -max_total_time="${1:-1200}" "${@:2}"
