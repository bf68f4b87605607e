#!/usr/bin/env bash
# Usage: run.sh build PREFIX | test PREFIX [CASES] | bench PREFIX
# Builds libclFFT_mpi against the libclFFT in PREFIX, or runs its tests or its benchmark on the
# libraries that are installed there. MPICC and MPIEXEC choose the MPI.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=${2:?name the folder that libclFFT is installed in}
export MPICC=${MPICC:-mpicc} PKG_CONFIG_PATH=$prefix/lib/pkgconfig
programs=build/mpi

# compile SOURCE [LIBRARY...]
compile() {
    local flags
    # pkg-config escapes spaces with backslashes.
    # shellcheck disable=SC2162
    read -a flags <<<"$(pkg-config --cflags --libs clFFT_mpi)"
    mkdir -p $programs
    "$MPICC" -std=c99 -O2 -Wall -Wextra -Werror "$1" -o "$programs/$(basename "$1" .c)" \
        "${flags[@]}" -Xlinker -rpath="$prefix/lib" -lOpenCL -lm "${@:2}"
}

# launch RANKS PROGRAM [ARGUMENT...], on this machine's shared memory and loopback, a core each.
launch() {
    local settings=(POCL_MAX_PTHREAD_COUNT=1 OMPI_MCA_pml=ob1 "OMPI_MCA_btl=self,vader"
        OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1
        HYDRA_IFACE=lo "UCX_TLS=self,sm" MPIEXEC_TIMEOUT=900)
    ((EUID)) || settings+=(OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
    env "${settings[@]}" "${MPIEXEC:-mpiexec}" -n "$1" "$programs/$2" "${@:3}" </dev/null
}

case $1 in
build)
    # Cargo does not notice a change of MPI, so the results of another are removed.
    target=${CARGO_TARGET_DIR:-target}/mpi
    mpi=$("$MPICC" -show)
    [[ -e $target/built-with && $(<"$target/built-with") == "$mpi" ]] || rm -rf "$target"
    CLFFT_LIB_DIR=$prefix/lib \
        cargo build --release --locked --manifest-path mpi/Cargo.toml --target-dir "$target"
    echo "$mpi" >"$target/built-with"
    ;;
test)
    if nm -D --defined-only "$prefix/lib/libclFFT_mpi.so" | grep -v ' clfftMpi' ||
        readelf -d "$prefix/lib/libclFFT.so" | grep -i 'NEEDED.*mpi'; then
        echo "libclFFT_mpi must export only its own functions, and libclFFT must not link MPI." >&2
        exit 1
    fi
    compile mpi/tests/results.c
    compile mpi/tests/failures.c -ldl
    compile examples/mpi/poisson.c
    # Most of the time goes to compiling kernels, so each number of ranks takes its own few cases.
    cases=${3:-4} first=0
    for ranks in 1 2 3 4 6; do
        launch $ranks results $first "$cases"
        ((first += cases))
    done
    launch 3 failures
    launch 2 poisson
    ;;
bench)
    compile mpi/bench.c -lfftw3f_mpi -lfftw3f
    HYDRA_BINDING=core OMPI_MCA_hwloc_base_binding_policy=core launch 2 bench
    ;;
*)
    echo "run.sh: there is no command '$1'" >&2
    exit 2
    ;;
esac
