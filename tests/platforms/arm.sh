#!/usr/bin/env bash
# Usage: scripts/cross.sh arm tests/platforms/arm.sh
# Unpacks the tarball and uses it under QEMU, on Debian's PoCL for aarch64.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh
# shellcheck source=tests/checks.sh
source tests/checks.sh

tar -C "$work" -xf "build/$(archive_name).tar.gz"
tree=$work/$(archive_name)

# This processor has NEON and no SVE. QEMU looks for each path in the sysroot first.
export RUNNER=qemu-aarch64-static QEMU_CPU=cortex-a72 QEMU_LD_PREFIX=$SYSROOT
export OCL_ICD_VENDORS=$SYSROOT/etc/OpenCL/vendors POCL_CACHE_DIR=$SYSROOT/kernels
# PoCL finds its files from its own path, with a call that QEMU does not redirect.
export QEMU_SET_ENV=LD_LIBRARY_PATH=$SYSROOT/usr/lib/aarch64-linux-gnu
# PoCL links each kernel with a program of this name.
printf '#!/bin/sh\nexec aarch64-linux-gnu-ld -L%s -L/usr/aarch64-linux-gnu/lib "$@"\n' \
    "$(dirname "$("$C_COMPILER" -print-libgcc-file-name)")" >"$work/aarch64-unknown-linux-gnu-ld"
chmod +x "$work/aarch64-unknown-linux-gnu-ld"
PATH=$work:$PATH

vectors_have_the_size_of_neons() {
    $RUNNER "$tree/bin/clfft" devices | grep -E 'vectors +16 bytes'
}

examples_run() {
    PKG_CONFIG_LIBDIR=$tree/lib/pkgconfig make -C examples OUT="$work" CC="${C_COMPILER##*/}" CXX="${CXX_COMPILER##*/}" run
}

run_checks vectors_have_the_size_of_neons examples_run

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$RUNNER PLANS_RUNNER=$RUNNER
PLANS_COUNT=${PLANS_COUNT:-12} PLANS_MAX_POINTS=${PLANS_MAX_POINTS:-65536} \
    cargo test --release --locked --test random_plans -- --ignored --exact random_plans
