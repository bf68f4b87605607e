#!/usr/bin/env bash
# Runs the random-plan test, or another command, on an OpenCL implementation other than PoCL.
#
#   scripts/other-devices.sh intel|rusticl|oclgrind [COMMAND...]
#
# What is missing comes from apt or pip, and no driver is registered with the system. Intel's CPU
# runtime takes 800 MB under build/devices, and has Intel's licence.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

device=${1:?usage: other-devices.sh intel|rusticl|oclgrind [COMMAND...]}
shift
folder=$root/build/devices/$device

# Makes one library the only OpenCL driver.
use_driver() {
    export OCL_ICD_VENDORS=$folder/vendors
    mkdir -p "$OCL_ICD_VENDORS"
    echo "$1" >"$OCL_ICD_VENDORS/$device.icd"
}

case $device in
intel)
    if [[ ! -d $folder/vendors ]]; then
        "$root/scripts/need.sh" pip
        python3 -m pip install --quiet --ignore-installed --no-warn-script-location \
            --prefix "$folder" intel-opencl-rt intel-cmplr-lib-rt
    fi
    use_driver "$(find "$folder" -name libintelocl.so)"
    ;;
rusticl)
    if [[ ! -d $folder/vendors ]]; then
        "$root/scripts/need.sh" rusticl
        mkdir -p "$folder"
        (cd "$folder" && apt-get -qq download mesa-opencl-icd && dpkg -x ./*.deb .)
    fi
    use_driver "$(find "$folder" -name libRusticlOpenCL.so.1)"
    export RUSTICL_ENABLE=llvmpipe
    ;;
oclgrind)
    "$root/scripts/need.sh" oclgrind
    use_driver /usr/lib/oclgrind/liboclgrind-rt-icd.so
    export OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
    # So that it checks each access as we wrote it. It also misruns some optimised vector code.
    export OCLGRIND_BUILD_OPTIONS=-cl-opt-disable
    # It interprets kernels, and sees an overrun only at the end of a whole buffer.
    export PLANS_MAX_POINTS=${PLANS_MAX_POINTS:-16384} PLANS_FEATURES=${PLANS_FEATURES:--guards}
    ;;
*)
    echo "other-devices.sh: '$device' is none of intel, rusticl and oclgrind" >&2
    exit 2
    ;;
esac

(($#)) || set -- cargo test --locked --manifest-path "$root/Cargo.toml" --test random_plans every_layout
[[ $device == oclgrind ]] || exec "$@"

# Oclgrind prints what it finds, and lets the program succeed.
{ "$@" 2>&1 >&3 | tee "$folder/stderr.txt" >&2; } 3>&1
if grep -q -P '^\tKernel: |^Oclgrind - |OCLGRIND FATAL' "$folder/stderr.txt"; then
    echo "Oclgrind found faults; see $folder/stderr.txt" >&2
    exit 1
fi
