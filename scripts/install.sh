#!/usr/bin/env bash
# Usage: install.sh [--quiet | --undo]
# Installs a finished release build under $DESTDIR$PREFIX, or removes what that put there.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh

mode=${1:-}
release=${CARGO_TARGET_DIR:-target}/release
destdir=${DESTDIR:-}
destdir=${destdir/#\~\//$HOME/}

if [[ $(uname) != Linux ]]; then
    echo "'make install' is for Linux. docs/install.md says which files to copy elsewhere." >&2
    exit 1
fi

# absolute PATH BASE. Not every shell expands the tilde in `make PREFIX=~/.local`.
absolute() {
    local path=${1/#\~\//$HOME/}
    [[ $path == /* ]] || path=$2/$path
    realpath -ms -- "$path"
}

prefix=$(absolute "${PREFIX:?is empty; name a folder, such as PREFIX=/usr/local}" "$PWD")
libdir=$(absolute "${LIBDIR:-lib}" "$prefix")
includedir=$(absolute include "$prefix")

# pkg-config splits its values as a shell does.
pc_escaped() { sed -E 's/[[:space:]\\"#'\'']/\\&/g' <<<"$1"; }

# pc_folder PATH, written under ${prefix} where it can be, for `pkg-config --define-prefix`.
pc_folder() {
    if [[ $1 == "$prefix"/* ]]; then
        echo "\${prefix}$(pc_escaped "${1#"$prefix"}")"
    else
        pc_escaped "$1"
    fi
}

# The CMake files name other folders relative to their own, so that the tree can be moved.
fill_in() {
    local text folder
    text=$(<"$1")
    folder=$(dirname "$2")
    text=${text//@VERSION@/"$(api_version)"}
    text=${text//@PREFIX@/"$(pc_escaped "$prefix")"}
    text=${text//@LIBDIR@/"$(pc_folder "$libdir")"}
    text=${text//@TO_LIBDIR@/"$(realpath -ms --relative-to="$folder" "$libdir")"}
    text=${text//@TO_INCLUDEDIR@/"$(realpath -ms --relative-to="$folder" "$includedir")"}
    printf '%s\n' "$text"
}

# place KIND SOURCE TARGET
place() {
    local target=$destdir$3
    case $mode:$1 in
    --undo:*) rm -fv -- "$target" ;;
    *:program) install -Dp -m 755 -- "$2" "$target" ;;
    *:data) install -Dp -m 644 -- "$2" "$target" ;;
    *:template) fill_in "$2" "$3" | install -D -m 644 /dev/stdin "$target" ;;
    *:link) ln -sfn -- "$2" "$target" ;;
    esac
}

shared=libclFFT.so.$(api_version)
arrayfire=$prefix/share/clFFT/arrayfire/src

place data "$release/libclFFT.so" "$libdir/$shared"
place link "$shared" "$libdir/libclFFT.so.2"
place link libclFFT.so.2 "$libdir/libclFFT.so"
place data "$release/libclFFT.a" "$libdir/libclFFT.a"
place program "$release/clfft" "$prefix/bin/clfft"
for header in include/*.h; do
    place data "$header" "$includedir/${header##*/}"
done
place template packaging/clFFT.pc.in "$libdir/pkgconfig/clFFT.pc"
place template packaging/clFFTConfig.cmake.in "$libdir/cmake/clFFT/clFFTConfig.cmake"
place template packaging/clFFTConfigVersion.cmake.in "$libdir/cmake/clFFT/clFFTConfigVersion.cmake"
place template packaging/arrayfire/CMakeLists.txt.in "$arrayfire/CMakeLists.txt"
place data packaging/arrayfire/anchor.c "$arrayfire/anchor.c"

if [[ $mode == --undo ]]; then
    for folder in "$libdir/cmake/clFFT" "$arrayfire" "${arrayfire%/*}" "$prefix/share/clFFT"; do
        [[ ! -d $destdir$folder ]] || rmdir --ignore-fail-on-non-empty -- "$destdir$folder"
    done
fi

loader_searches_libdir() {
    local folder
    while read -r folder; do
        [[ ! $folder -ef $libdir ]] || return 0
    done < <(/sbin/ldconfig -vNX 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p')
    return 1
}

# Programs find a library in a system folder only through the loader's cache.
if [[ -z $destdir ]] && ((EUID == 0)) && loader_searches_libdir; then
    /sbin/ldconfig
fi

if [[ -z $mode ]]; then
    echo "Installed clfft-rs $(package_version) in $destdir$prefix"
    if [[ -z $destdir ]]; then
        printf '  run a clFFT program on it:  LD_LIBRARY_PATH=%q PROGRAM\n' "$libdir"
        printf '  build against it:           export PKG_CONFIG_PATH=%q\n' "$libdir/pkgconfig"
    fi
fi
