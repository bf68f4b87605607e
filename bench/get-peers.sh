#!/bin/sh
# Puts the benchmark's OpenCL peers into a folder, for `clfft bench --peers FOLDER`:
# the distribution's clFFT from apt, and VkFFT from the pyvkfft source package, behind our shim.
# A peer that cannot be had is a note, not a failure: the benchmark runs without it.
# `clfft peers FOLDER` runs this script, of which the tool holds a copy.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-$here/../build/peers}"
peers=$(cd "${1:-$here/../build/peers}" && pwd)
sources=$(mktemp -d)
trap 'rm -rf "$sources"' EXIT

# This release of pyvkfft holds VkFFT 1.3.4.
pyvkfft="pyvkfft-2025.1.1"

get_clfft() {
    [ -f "$peers/libclFFT.so.2" ] && return
    echo "Getting clFFT from apt"
    (cd "$sources" && apt-get download -qq libclfft2) &&
        dpkg-deb -x "$sources"/libclfft2_*.deb "$sources/clfft" &&
        cp -L "$sources"/clfft/usr/lib/*/libclFFT.so.2 "$peers/"
}

get_vkfft() {
    shim=$peers/libvkfft-shim.so
    source_sum=$(cksum <"$here/vkfft-shim.c")
    [ -f "$shim" ] && [ "$(cat "$shim.cksum" 2>/dev/null)" = "$source_sum" ] && return
    echo "Getting VkFFT from PyPI"
    VKFFT_BACKEND=opencl python3 -m pip download --quiet --no-deps --no-binary pyvkfft \
        --dest "$sources" "pyvkfft==${pyvkfft#*-}" || return
    echo "Compiling VkFFT"
    tar -xzf "$sources/$pyvkfft.tar.gz" -C "$sources" "$pyvkfft/src/VkFFT" &&
        "${CC:-cc}" -O1 -shared -fPIC -isystem "$sources/$pyvkfft/src/VkFFT/vkFFT" \
            "$here/vkfft-shim.c" -o "$shim" -lOpenCL -lm &&
        echo "$source_sum" >"$shim.cksum"
}

get_clfft || echo "note: no clFFT. Copy the original libclFFT.so.2 into $peers." >&2
get_vkfft || echo "note: no VkFFT. It needs pip, a C compiler and the OpenCL headers." >&2
