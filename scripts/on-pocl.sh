#!/usr/bin/env bash
# Runs a command with PoCL as the only OpenCL driver, unless OCL_ICD_VENDORS already names others.
# macOS has one driver, its own.
set -euo pipefail

if [[ -z ${OCL_ICD_VENDORS:-} && $(uname) != Darwin ]]; then
    export OCL_ICD_VENDORS=$PWD/build/pocl-only
    unset OCL_ICD_FILENAMES
    mkdir -p "$OCL_ICD_VENDORS"
    cp /etc/OpenCL/vendors/pocl*.icd "$OCL_ICD_VENDORS"
fi
exec "$@"
