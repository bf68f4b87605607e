#!/usr/bin/env bash
# Usage: scripts/cross.sh SYSTEM scripts/pack.sh
# Builds for that system, checks what the binaries export and need, and packs them into build/.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh
umask 022

name=$(archive_name)
tree=$PWD/build/cross/$name
built=$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/release

functions() {
    grep -hPzo '\nCLFFTAPI[^(]*\b\Kclfft\w+(?=\()' include/*.h | tr '\0' '\n'
    printf '%s\n' clfftInitSetupData clfftLocalMemSize
}

# same WHAT EXPECTED: the words that come in must be these, in any order.
same() {
    diff <(xargs -n 1 <<<"$2" | sort -u) <(xargs -n 1 | sort -u) || { echo "Wrong $1 in $name." >&2 && exit 1; }
}

# only WHAT PATTERN: some lines must come in, and each must match.
only() {
    local lines
    lines=$(cat)
    ! grep -Evix "$2" <<<"$lines" || { echo "Unexpected $1 in $name." >&2 && exit 1; }
}

install_as() {
    rm -rf "$tree"
    cmake -Dsystem="$1" -Dbuilt="$built" -Dprefix="$tree" -Dlibdir=lib -Dwith_tool=ON -Dmovable=ON \
        -P packaging/install.cmake
    mkdir -p "$tree/share/doc/clfft-rs"
    cp -r LICENSE README.md CHANGELOG.md docs "$tree/share/doc/clfft-rs"
}

needed() { llvm-readobj --needed-libs "$@" | sed -n 's/^  //p'; }

case $CARGO_BUILD_TARGET in
*-windows-*)
    cargo build --release --locked
    { echo EXPORTS && functions | sort -u; } >"$built/clFFT.def"
    llvm-dlltool -m i386:x86-64 -D clFFT.dll -d "$built/clFFT.def" -l "$built/clFFT.dll.lib"
    install_as mingw
    llvm-readobj --coff-exports "$tree/bin/clFFT.dll" | sed -n 's/^ *Name: //p' | same exports "$(functions)"
    # Each of these comes with Windows 10, or with the driver. MinGW's own DLLs do not.
    needed "$tree"/bin/* |
        only libraries '(opencl|kernel32|ntdll|msvcrt|ws2_32|userenv|bcryptprimitives|api-ms-win-core-.*)\.dll'
    ;;
*-apple-*)
    cargo build --release --locked --features install-name
    install_as macos
    library=$tree/lib/libclFFT.2.dylib
    llvm-nm --extern-only --defined-only --just-symbol-name "$library" | sed 's/^_//' | same exports "$(functions)"
    llvm-objdump --macho --dylibs-used "$library" | sed -n 2p |
        same "name or versions" "@rpath/libclFFT.2.dylib (compatibility version 2.0.0, current version $(api_version))"
    needed "$library" "$tree/bin/clfft" | grep -v '^@rpath/libclFFT' |
        only libraries '/usr/lib/libSystem\.B\.dylib|/System/Library/Frameworks/OpenCL\.framework/.*'
    # The linker has found each of them in the lists of that library's exports.
    llvm-nm -m --undefined-only "$library" "$tree/bin/clfft" | grep undefined |
        only imports '.* \(from (libSystem|OpenCL)\)'
    ;;
*)
    cargo build --release --locked
    install_as linux
    binaries=("$tree/lib/libclFFT.so.2" "$tree/bin/clfft")
    llvm-nm --dynamic --defined-only --just-symbol-name "${binaries[0]}" | same exports "$(functions)"
    needed "${binaries[@]}" | only libraries '(lib(OpenCL|c|m|dl|pthread|rt|gcc_s)|ld-linux.*)\.so\.[0-9]'
    [[ $SYSROOT != */glibc-2.17 ]] || llvm-readelf --version-info "${binaries[@]}" | grep -o 'GLIBC_[^ )]*' |
        only "versions of glibc" 'GLIBC_2\.([0-9]|1[0-7])(\.[0-9]+)?'
    ;;
esac

cd build/cross
if [[ $name == *-windows-* ]]; then
    archive=$name.zip
    cmake -E tar cf "../$archive" --format=zip "$name"
else
    archive=$name.tar.gz
    tar --owner=0 --group=0 --numeric-owner -czf "../$archive" "$name"
fi
echo "Built build/$archive"
