#!/usr/bin/env bash
# Usage: install.sh [--quiet | --undo]
# Installs a finished release build under $DESTDIR$PREFIX, or removes what that put there.
# WITH_MPI=1 adds the MPI library.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh
umask 022

# absolute PATH BASE. Not every shell expands the tilde in `make PREFIX=~/.local`.
absolute() {
    case $1 in
    \~/*) echo "$HOME/${1#*/}" ;;
    /*) echo "$1" ;;
    *) echo "$2/$1" ;;
    esac
}

mode=${1:-}
prefix=$(absolute "${PREFIX:?is empty; name a folder, such as PREFIX=/usr/local}" "$PWD")
libdir=$(absolute "${LIBDIR:-lib}" "${prefix%/}")
export DESTDIR=${DESTDIR:+$(absolute "$DESTDIR" "$PWD")}
if [[ $DESTDIR$prefix$libdir == *[\\\;]* ]]; then
    echo "CMake cannot install to a path that holds a backslash or a semicolon." >&2
    exit 1
fi

case $(uname) in
Darwin) system=macos search_path=DYLD_LIBRARY_PATH ;;
Linux) system=linux search_path=LD_LIBRARY_PATH ;;
*)
    echo "'make install' is for Linux and macOS. Use CMake here; see docs/install.md." >&2
    exit 1
    ;;
esac

target=$(absolute "${CARGO_TARGET_DIR:-target}" "$PWD")
undo=OFF
[[ $mode != --undo ]] || undo=ON WITH_MPI=1
cmake -Dsystem=$system -Dprefix="$prefix" -Dlibdir="$libdir" -Dwith_tool=ON -Dundo=$undo \
    -Dbuilt="$target/release" -Dbuilt_mpi="${WITH_MPI:+$target/mpi/release}" -P packaging/install.cmake

loader_searches_libdir() {
    local folder
    while read -r folder; do
        [[ ! $folder -ef $libdir ]] || return 0
    done < <(/sbin/ldconfig -vNX 2>/dev/null | sed -n 's|^\(/[^:]*\):.*|\1|p')
    return 1
}

# On Linux, programs find a library in a system folder only through the loader's cache.
if [[ $system == linux && -z $DESTDIR ]] && ((EUID == 0)) && loader_searches_libdir; then
    /sbin/ldconfig
fi

if [[ -z $mode ]]; then
    echo "Installed clfft-rs $(package_version) in $DESTDIR$prefix"
    if [[ -z $DESTDIR ]]; then
        printf '  run a clFFT program on it:  %s=%q PROGRAM\n' $search_path "$libdir"
        printf '  build against it:           export PKG_CONFIG_PATH=%q\n' "$libdir/pkgconfig"
    fi
fi
