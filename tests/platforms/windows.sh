#!/usr/bin/env bash
# Usage: scripts/cross.sh windows tests/platforms/windows.sh
# Unpacks the zip and uses it under Wine, whose OpenCL.dll passes each call to this machine's driver.
# TESTS is a pattern for the C tests to run.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh
# shellcheck source=tests/checks.sh
source tests/checks.sh

root=$PWD
name=$(archive_name)
export LC_ALL=C.UTF-8 WINEPREFIX=$SYSROOT/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
export CC=$C_COMPILER CXX=$CXX_COMPILER RUNNER=$work/wine

# Wine ends threads with SIGQUIT, which PoCL's LLVM takes over with a handler that serves only once.
# A program could then die of it as it exits, so such handlers are left out.
cc -shared -fPIC -D_GNU_SOURCE -x c - -o "$work/keep-signals.so" <<'EOF'
#include <dlfcn.h>
#include <signal.h>
int sigaction(int number, const struct sigaction *new, struct sigaction *old) {
    __typeof__(&sigaction) real = dlsym(RTLD_NEXT, "sigaction");
    return real(number, new && new->sa_flags & SA_RESETHAND ? 0 : new, old);
}
EOF
printf '#!/bin/sh\nLD_PRELOAD=%s exec %s "$@"\n' "$work/keep-signals.so" "$(command -v wine)" >"$RUNNER"
chmod +x "$RUNNER"
PATH=$work:$PATH

# One server for all, which ends soon after the last program.
mkdir -p "$WINEPREFIX"
wineserver -p10 || true
wine wineboot --init >"$work/log" 2>&1 || { cat "$work/log" && exit 1; }
# Rust's library takes random numbers from a DLL that Windows 10 has and Wine 8 lacks.
random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[[ -e $random ]] || "$CC" -shared -x c - -o "$random" <<'EOF'
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
EOF

(cd "$work" && cmake -E tar xf "$root/build/$name.zip")
zip="$work/clFFT für Ω"
mv "$work/$name" "$zip"
export WINEPATH=$zip/bin

zip_has_the_expected_files() {
    diff tests/platforms/windows-files.txt <(files_under "$zip" | grep -v ^share/doc/)
}

examples_run_and_spare_their_input() {
    PKG_CONFIG_LIBDIR=$zip/lib/pkgconfig make -C examples OUT="$work" CC="${CC##*/}" CXX="${CXX##*/}" EXE=.exe OPENCL='-lOpenCL -static -pthread' run
    cd "$work"
    cp lowpass.png "ein Bild ü.png"
    refused wine lowpass.exe -o "./ein Bild ü.png" "ein Bild ü.png"
    cmp lowpass.png "ein Bild ü.png"
    wine lowpass.exe "ein Bild ü.png"
}

static_library_needs_no_dll() {
    local libraries
    read -ra libraries < <(sed -n 's/^Libs.private://p' "$zip/lib/pkgconfig/clFFT.pc")
    "$CC" -DCLFFT_STATIC -I "$zip/include" examples/complex_1d.c -o "$work/static.exe" \
        "$zip/lib/libclFFT_static.a" "${libraries[@]}"
    WINEPATH='' wine "$work/static.exe"
}

# cross_build PROJECT OPTION...: builds one of the CMake projects in tests/packaging, in $build.
cross_build() {
    build=$(mktemp -d -p "$work")
    cmake -S "tests/packaging/$1" -B "$build" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$C_COMPILER" \
        -DCMAKE_SYSTEM_PREFIX_PATH="$SYSROOT/extra" "${@:2}"
    cmake --build "$build"
}

cmake_package_links_the_import_library_of_msvc() {
    cross_build find-package -DCMAKE_PREFIX_PATH="$zip"
    grep -rF import/clFFT.lib "$build/CMakeFiles"
    wine "$build/consumer.exe"
}

vendoring_project_builds_for_windows() {
    cross_build vendoring -DCLFFT_TOOL=ON -DCLFFT_CARGO_TARGET_DIR="$CARGO_TARGET_DIR" -DCHECKOUT="$root"
    WINEPATH='' wine "$build/consumer.exe"
}

tool_checks_its_accuracy() {
    cd "$zip"
    wine bin/clfft.exe check >"$work/verdicts"
    refused grep -i skipped "$work/verdicts"
}

run_checks \
    zip_has_the_expected_files \
    examples_run_and_spare_their_input \
    static_library_needs_no_dll \
    cmake_package_links_the_import_library_of_msvc \
    vendoring_project_builds_for_windows \
    tool_checks_its_accuracy
capi-tests/run.sh "$zip" "${TESTS:-.}"
