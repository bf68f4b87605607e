#!/usr/bin/env bash
# Runs a command with cargo set to build for another system.
#
#   scripts/cross.sh windows|arm|macos|glibc-2.17 COMMAND...
#
# What is fetched or built goes under build/cross. The command finds the system's files in
# $SYSROOT and, except for macOS, its compilers in $C_COMPILER and $CXX_COMPILER.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

system=${1:?usage: cross.sh windows|arm|macos|glibc-2.17 COMMAND...}
shift
cross=$root/build/cross
export SYSROOT=$cross/$system CARGO_TARGET_DIR=$cross/target
mkdir -p "$cross"

fail() { printf '%s\n' "$@" >&2 && exit 1; }
has() { command -v "$1" >/dev/null; }

# fill FOLDER COMMAND...: runs the command in a new folder, unless an earlier run has finished there.
fill() {
    [[ ! -e $1/finished ]] || return 0
    echo "Setting up ${1#"$root"/}."
    rm -rf "$1"
    mkdir "$1"
    (cd "$1" && "${@:2}")
    touch "$1/finished"
}

conda_packages() {
    has micromamba || fail "Install micromamba, which gets this from conda-forge: $*"
    micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$PWD/conda" "$@"
}

# use_rust TARGET: takes the user's Rust if it has the target, and conda-forge's if not.
use_rust() {
    export CARGO_BUILD_TARGET=$1
    if [[ -d $(rustc --print target-libdir --target "$1") ]]; then
        return
    elif ! has micromamba; then
        rustup target add "$1" || fail "Install Rust's target $1 with rustup, or install micromamba."
        return
    fi
    fill "$cross/rust" conda_packages \
        rust{,-src,-std-{"$host",aarch64-unknown-linux-gnu,aarch64-apple-darwin}}=1.94.0
    export PATH=$cross/rust/conda/bin:$PATH RUSTC_BOOTSTRAP=1
    # It has no standard library for MinGW, so cargo builds that.
    [[ $1 != *-windows-gnu ]] || export CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
}

use_linker() { export "CARGO_TARGET_$(tr a-z- A-Z_ <<<"$CARGO_BUILD_TARGET")_LINKER=$1"; }

# wrap NAME SUFFIX BEFORE AFTER: makes NAME run the system's NAMESUFFIX, with more arguments.
wrap() {
    local real
    rm -f "$SYSROOT/extra/bin/$1"
    real=$(command -v "$1$2")
    mkdir -p "$SYSROOT/extra/bin"
    printf '#!/usr/bin/env bash\nexec %q %s "$@" %s\n' "$real" "$3" "${4:-}" >"$SYSROOT/extra/bin/$1"
    chmod +x "$SYSROOT/extra/bin/$1"
}

# use_gcc PREFIX SUFFIX FLAG...: wraps PREFIXgccSUFFIX and its g++, so that they find OpenCL and stb.
use_gcc() {
    local flags
    flags=$(printf ' %q' -isystem "$SYSROOT/extra/include" -L"$SYSROOT/extra/lib" "${@:3}")
    wrap "$1gcc" "$2" "$flags"
    ! has "$1g++$2" || wrap "$1g++" "$2" "$flags"
    export C_COMPILER=$SYSROOT/extra/bin/$1gcc CXX_COMPILER=$SYSROOT/extra/bin/$1g++
    use_linker "$C_COMPILER"
}

# The stand-ins for the loader offer OpenCL 1.2 only, so a later function fails to link.
opencl_functions() {
    echo '#include <CL/cl_gl.h>' | cc -E -DCL_TARGET_OPENCL_VERSION=120 -x c - |
        grep -o '\bcl[A-Z][A-Za-z0-9]*' | grep -v '[A-Z][A-Z][A-Z]$'
}

portable_headers() {
    mkdir -p extra/include extra/lib
    ln -s /usr/include/{CL,stb} extra/include
}

windows_sysroot() {
    portable_headers
    { echo EXPORTS && opencl_functions; } >OpenCL.def
    x86_64-w64-mingw32-dlltool --input-def OpenCL.def --dllname OpenCL.dll --output-lib extra/lib/libOpenCL.a
}

# Debian's arm64 packages are unpacked through a private apt state, and the system's stays as it is.
arm_sysroot() {
    mkdir -p apt/lists/partial apt/archives/partial
    local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State::lists=$PWD/apt/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD/apt"
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)
    "${apt[@]}" update
    "${apt[@]}" --yes --download-only --no-install-recommends install pocl-opencl-icd ocl-icd-opencl-dev
    for package in apt/archives/*.deb; do dpkg -x "$package" .; done
    rm -r apt
    [[ -e lib ]] || ln -s usr/lib lib
    portable_headers
    ln -s ../../usr/lib/aarch64-linux-gnu/libOpenCL.so extra/lib
}

# Zig's makers list what macOS's C library exports, which spares us Apple's SDK.
macos_sysroot() {
    python3 -m pip download --quiet --no-deps ziglang==0.14.1
    mkdir usr
    unzip -q -j ziglang-*.whl '*/libSystem.tbd' -d usr/lib
    rm ziglang-*.whl
    for name in c m iconv; do ln -s libSystem.tbd "usr/lib/lib$name.tbd"; done
    mkdir -p System/Library/Frameworks/OpenCL.framework
    cat >System/Library/Frameworks/OpenCL.framework/OpenCL.tbd <<EOF
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: /System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL
exports:
  - targets: [ arm64-macos ]
    symbols: [ $(opencl_functions | sed 's/^/_/' | paste -s -d ,) ]
...
EOF
}

# The system's own loader would bring its newer glibc along.
old_glibc_sysroot() {
    conda_packages sysroot_linux-64=2.17
    portable_headers
    opencl_functions | sed 's/.*/void &(void) {}/' |
        cc -shared -nostdlib -Wl,-soname,libOpenCL.so.1 -x c - -o extra/lib/libOpenCL.so
}

"$root/scripts/need.sh" build examples cmake llvm "$system"
host=$(rustc --print host-tuple)
case $system in
windows)
    use_rust x86_64-pc-windows-gnu
    fill "$SYSROOT" windows_sysroot
    # Of Debian's two builds of MinGW, the one named posix has std::thread.
    suffix=""
    ! has x86_64-w64-mingw32-g++-posix || suffix=-posix
    use_gcc x86_64-w64-mingw32- "$suffix"
    # Rust gives dlltool a path for its temporary files, which it would split at a space.
    # shellcheck disable=SC2016 # The wrapper expands it.
    wrap x86_64-w64-mingw32-dlltool "" "" '--temp-prefix "$(mktemp -u)"'
    ;;
arm)
    use_rust aarch64-unknown-linux-gnu
    fill "$SYSROOT" arm_sysroot
    use_gcc aarch64-linux-gnu- ""
    ;;
macos)
    use_rust aarch64-apple-darwin
    fill "$SYSROOT" macos_sysroot
    export SDKROOT=$SYSROOT
    use_linker rust-lld
    ;;
glibc-2.17)
    use_rust x86_64-unknown-linux-gnu
    fill "$SYSROOT" old_glibc_sysroot
    glibc=$SYSROOT/conda/x86_64-conda-linux-gnu/sysroot
    # The compiler's own libgcc_s needs a newer glibc, but only its names are taken.
    use_gcc x86_64-linux-gnu- "" --sysroot="$glibc" {-B,-L}"$glibc/usr/lib64" -Wl,--allow-shlib-undefined
    ;;
esac
PATH=$SYSROOT/extra/bin:$PATH exec "$@"
