#!/usr/bin/env bash
# Builds the C and C++ tests against an installed library, and runs each in a process of its own.
#
#   capi-tests/run.sh [--valgrind] PREFIX [PATTERN]    the library installed under PREFIX
#   capi-tests/run.sh --debian [PATTERN]               Debian's clFFT, fetched into build/
#
# The tests in common/ pass on both libraries. Those in differences/ state what we do otherwise,
# and run on Debian's only if PATTERN, a regular expression for GROUP/NAME, asks for them.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

wrapper=""
if [[ ${1:-} == --valgrind ]]; then
    wrapper="valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite"
    wrapper+=" --errors-for-leak-kinds=definite --num-callers=40 --suppressions=valgrind.supp"
    shift
    # Compiling under Valgrind is slow, so a plain run fills PoCL's cache, for the CPU that it shows.
    [[ $(uname -m) != x86_64 ]] || export POCL_LLVM_CPU_NAME=haswell POCL_KERNELLIB_NAME=avx2
    export CLFFT_LIMITS=vector=32
    "$0" "$@" | tail -n 1
fi

if [[ ${1:?usage: run.sh [--valgrind] PREFIX|--debian [PATTERN]} == --debian ]]; then
    debian=$here/../build/debian
    if [[ ! -f $debian/usr/include/clFFT.h ]]; then
        mkdir -p "$debian"
        (cd "$debian" && apt-get download libclfft2 libclfft-dev)
        for package in "$debian"/*.deb; do dpkg -x "$package" "$debian"; done
    fi
    include=$debian/usr/include
    lib=$(dirname "$(realpath "$debian"/usr/lib/*/libclFFT.so.2)")
    # Its headers hold inline functions that link only when they are inlined.
    flags=(-O2 -isystem "$include")
    pattern=${2:-^common/}
else
    include=$1/include
    lib=$(realpath "$1/lib")
    flags=(-O0 -I "$include")
    pattern=${2:-.}
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags+=(-g -Wall -Wextra -Werror -pthread -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120)
flags+=(-I "$here/support")
for source in "$here"/*/*.c "$here"/*/*.cpp; do
    object=$work/$(basename "$(dirname "$source")")-$(basename "$source").o
    case $source in
        *.c) "${CC:-cc}" -std=c99 "${flags[@]}" -c "$source" -o "$object" ;;
        *) "${CXX:-c++}" -std=c++11 "${flags[@]}" -c "$source" -o "$object" ;;
    esac
done
for group in common differences; do
    "${CXX:-c++}" -pthread "$work"/{support,"$group"}-*.o -o "$work/$group" \
        -L "$lib" -lclFFT -lOpenCL -ldl -lm
done

export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
if [[ $(ldd "$work/common") != *"libclFFT.so.2 => $lib/libclFFT.so.2"* ]]; then
    echo "the tests would not load $lib/libclFFT.so.2" >&2
    exit 1
fi
mkdir "$work/locales"
localedef -i de_DE -f ISO-8859-1 "$work/locales/de_DE"

run_one() {
    local folder=$work/run/$1
    mkdir -p "$folder"
    cp "$here/valgrind.supp" "$folder"
    # shellcheck disable=SC2086 # The wrapper is a command line.
    if (cd "$folder" && LOCPATH=$work/locales timeout 900 $wrapper "$work/${1%/*}" "${1#*/}") \
        >"$folder.log" 2>&1; then
        echo "ok      $1"
    else
        printf 'FAILED  %s (status %s)\n%s\n' "$1" "$?" "$(sed 's/^/        /' "$folder.log")"
    fi
}
export -f run_one
export here work wrapper

# shellcheck disable=SC2016 # The inner shell expands it.
for group in common differences; do "$work/$group" | sed "s|^|$group/|"; done |
    grep -E -- "$pattern" | xargs -P "$(nproc)" -n 1 bash -c 'run_one "$1"' - | tee "$work/results"
passed=$(grep -c '^ok' "$work/results" || true)
failed=$(grep -c '^FAILED' "$work/results" || true)
echo "$passed passed and $failed failed on $lib/libclFFT.so.2"
((passed > 0 && failed == 0))
