#!/usr/bin/env bash
# Usage: run.sh CLFFT [OPTION...]
# Compiles the kernels that the tool CLFFT plans for GPUs that are not here; check.py has the options.
#
# The vendors' compilers go under build/compilers, with their own licences. Intel's driver is only
# unpacked, since installing it would register it with every OpenCL program.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$root/build/compilers
"$root/scripts/need.sh" offline

if [[ ! -e $folder/intel/usr/bin/ocloc ]]; then
    mkdir -p "$folder/intel"
    (cd "$folder/intel" && apt-get -qq download intel-opencl-icd && dpkg -x ./*.deb .)
fi
if [[ ! -e $folder/nvidia/nvidia/cuda_nvcc/bin/ptxas ]]; then
    python3 -m pip install --quiet --no-deps --target "$folder/nvidia" 'nvidia-cuda-nvcc-cu12==12.9.*'
fi
if [[ ! -e $folder/amd/lib/amdgcn/bitcode/opencl.bc ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "AMD's device libraries come from conda-forge. Install micromamba, and try again." >&2
        exit 1
    fi
    micromamba create -q -y -p "$folder/amd" -c conda-forge --no-deps rocm-device-libs=6.4.3
fi
exec python3 -B "$root/tests/offline/check.py" --compilers "$folder" --tool "$@"
