# shellcheck shell=bash
# A client that silently loaded the system's clFFT would pass too, so every run is traced.

# loads LIBDIR COMMAND...: fails unless the command succeeds and loads LIBDIR's clFFT, and no other.
loads() {
    local libdir=$1 trace loaded status=0
    trace=$(mktemp -d)
    LD_DEBUG=libs LD_DEBUG_OUTPUT=$trace/loader "${@:2}" || status=$?
    loaded=$(sed -n 's/.*calling init: \(.*libclFFT\.so.*\)/\1/p' "$trace"/* | sort -u)
    rm -rf "$trace"
    if [[ ! $loaded -ef $libdir/libclFFT.so.2 ]]; then
        echo "WRONG LIBRARY: expected $libdir/libclFFT.so.2, but loaded ${loaded:-none}" >&2
        return 1
    fi
    return "$status"
}

# run_on LIBDIR COMMAND...: the same, with LIBDIR first on the library path.
run_on() { LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} loads "$@"; }
