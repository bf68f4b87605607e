#!/usr/bin/env bash
# Builds the C and C++ tests against an installed library, and runs each in a process of its own.
#
#   capi-tests/run.sh [--valgrind] PREFIX [PATTERN]    the library installed under PREFIX
#   capi-tests/run.sh --debian [PATTERN]               Debian's clFFT, fetched into build/
#   capi-tests/run.sh --mixed [PATTERN]                our headers with Debian's library
#
# The tests in common/ pass on both libraries. Those in differences/ state what we do otherwise,
# and run on Debian's only if PATTERN, a regular expression for GROUP/NAME, asks for them.
# For another system, set CC, CXX, and RUNNER to the command that starts its programs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

if [[ ${1:-} == --valgrind ]]; then
    shift
    # Compiling under Valgrind is slow, so a plain run fills PoCL's cache, for the CPU that it shows.
    [[ $(uname -m) != x86_64 ]] || export POCL_LLVM_CPU_NAME=haswell POCL_KERNELLIB_NAME=avx2
    export CLFFT_LIMITS=vector=32
    "$0" "$@" | tail -n 1
    RUNNER="valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite"
    RUNNER+=" --errors-for-leak-kinds=definite --num-callers=40 --suppressions=valgrind.supp"
fi

if [[ ${1:?usage: run.sh [--valgrind] PREFIX|--debian|--mixed [PATTERN]} =~ ^--(debian|mixed)$ ]]; then
    debian=$here/../build/debian
    if [[ ! -f $debian/usr/include/clFFT.h ]]; then
        mkdir -p "$debian"
        (cd "$debian" && apt-get download libclfft2 libclfft-dev)
        for package in "$debian"/*.deb; do dpkg -x "$package" "$debian"; done
    fi
    lib=$(cd "$(dirname "$debian"/usr/lib/*/libclFFT.so.2)" && pwd)
    # Its headers hold inline functions that link only when they are inlined.
    flags=(-O2 -isystem "$debian/usr/include")
    pattern=${2:-^common/}
    if [[ $1 == --mixed ]]; then
        # Every test is linked, with nothing inlined, and a few are run.
        flags=(-O0 -I "$here/../include")
        pattern=${2:-^common/(the_amd_names_work|setup_takes_anything|a_plan_passes_between)}
    fi
else
    lib=$(cd "$1/lib" && pwd)
    flags=(-O0 -I "$1/include")
    pattern=${2:-.}
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
groups=(common differences)
suffix=""
case $("${CC:-cc}" -dumpmachine) in
*-mingw32)
    TESTED_LIBRARY=${lib%/*}/bin/clFFT.dll suffix=.exe
    groups+=(windows)
    flags+=(-I "$here/windows/include")
    libraries=("$lib/import/libclFFT.dll.a" -static -lOpenCL)
    cp "$TESTED_LIBRARY" "$work"
    ;;
*-apple-*)
    TESTED_LIBRARY=$lib/libclFFT.2.dylib
    flags+=(-DCL_SILENCE_DEPRECATION)
    libraries=("$TESTED_LIBRARY" -Xlinker -rpath -Xlinker "$lib" -framework OpenCL)
    ;;
*)
    TESTED_LIBRARY=$lib/libclFFT.so.2
    libraries=(-L "$lib" -lclFFT -lOpenCL -ldl -lm)
    export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    mkdir "$work/locales"
    localedef -i de_DE -f ISO-8859-1 "$work/locales/de_DE"
    RUNNER="env LOCPATH=../../../locales ${RUNNER:-}"
    ;;
esac

flags+=(-g -Wall -Wextra -Werror -pthread -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120)
flags+=(-I "$here/support")
for group in support "${groups[@]}"; do
    for source in "$here/$group"/*.c*; do
        object=$work/$group-${source##*/}.o
        case $source in
        *.c) "${CC:-cc}" -std=c99 "${flags[@]}" -c "$source" -o "$object" ;;
        *) "${CXX:-c++}" -std=c++11 "${flags[@]}" -c "$source" -o "$object" ;;
        esac
    done
    [[ $group == support ]] ||
        "${CXX:-c++}" -pthread "$work"/{support,"$group"}-*.o -o "$work/$group$suffix" "${libraries[@]}"
done

# run_one GROUP/NAME. The exit statuses are those of support/system.h.
run_one() {
    local folder=$work/run/$1 status=0
    mkdir -p "$folder"
    cp "$here/valgrind.supp" "$folder"
    (cd "$folder" && $RUNNER "$work/${1%/*}$suffix" "${1#*/}") >"$folder.log" 2>&1 || status=$?
    case $status in
    0) echo "ok      $1" ;;
    75)
        local variable
        variable=$(tail -n 1 "$folder.log")
        rm -r "$folder"
        (export "${variable?}" && run_one "$1")
        ;;
    77) echo "skipped $1: $(tail -n 1 "$folder.log")" ;;
    *) printf 'FAILED  %s (status %s)\n%s\n' "$1" "$status" "$(sed 's/^/        /' "$folder.log")" ;;
    esac
}
export -f run_one
export here work suffix TESTED_LIBRARY RUNNER=${RUNNER:-}

for group in "${groups[@]}"; do
    $RUNNER "$work/$group$suffix" | tr -d '\r' | sed "s|^|$group/|"
done >"$work/names"
# shellcheck disable=SC2016 # The inner shell expands it.
grep -E -- "$pattern" "$work/names" |
    xargs -P "$(getconf _NPROCESSORS_ONLN)" -n 1 bash -c 'run_one "$1"' - | tee "$work/results"
count() { grep -c "^$1" "$work/results" || true; }
echo "$(count ok) passed, $(count FAILED) failed and $(count skipped) skipped on $TESTED_LIBRARY"
(($(count ok) > 0 && $(count FAILED) == 0))
