#!/usr/bin/env bash
# Usage: need.sh GROUP...
# Installs what the named groups lack on Debian and Ubuntu. Elsewhere it says what to install.
set -euo pipefail

packages=()
descriptions=()

# want PACKAGE DESCRIPTION PROBE...: the package is needed if the probe fails.
want() {
    if ! "${@:3}" >/dev/null 2>&1 && [[ " ${packages[*]:-} " != *" $1 "* ]]; then
        packages+=("$1")
        descriptions+=("$2")
    fi
}

# OpenCL, its driver and the locales are part of macOS.
is_macos() { [[ $(uname) == Darwin ]]; }
program() { command -v "$1"; }
header() { echo "#include <$1>" | "${CC:-cc}" -E -x c -; }
cxx_header() { echo "#include <$1>" | "${CXX:-c++}" -E -x c++ -; }
library() { echo 'int main(void) { return 0; }' | "${CC:-cc}" -x c - -o /dev/null "-l$1"; }
python_module() { /usr/bin/python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))"; }
ufo_filter() { ufo-query --list | grep -x "$1"; }
libclang() { [[ -n ${LIBCLANG_PATH:-} ]] || /sbin/ldconfig -p | grep -E 'libclang(-[0-9]+)?\.so'; }
mingw_with_threads() {
    program x86_64-w64-mingw32-g++-posix || x86_64-w64-mingw32-g++ -v 2>&1 | grep 'model: posix'
}
driver() { is_macos || [[ -n ${OCL_ICD_VENDORS:-} ]] || compgen -G "/etc/OpenCL/vendors/$1.icd"; }

want_group() {
    case $1 in
    build)
        if ! program cargo >/dev/null; then
            echo "Rust's cargo is not on the PATH. Install Rust from https://rustup.rs." >&2
            echo "To install with sudo, first run plain 'make' as yourself." >&2
            exit 1
        fi
        want gcc "a C compiler" program "${CC:-cc}"
        want libc6-dev "the C library's headers" header stdio.h
        ! is_macos || return 0
        want ocl-icd-opencl-dev "the OpenCL loader" library OpenCL
        want opencl-c-headers "the OpenCL headers" header CL/cl.h
        ;;
    driver) want pocl-opencl-icd "an OpenCL driver, such as PoCL for the CPU" driver '*' ;;
    pocl) want pocl-opencl-icd "PoCL, an OpenCL driver for the CPU" driver 'pocl*' ;;
    c++) want g++ "a C++ compiler" program "${CXX:-c++}" ;;
    cmake) want cmake "CMake" program cmake ;;
    deb) want dpkg-dev "Debian's packaging tools" program dpkg-shlibdeps ;;
    mpi)
        want libopenmpi-dev "an MPI's compiler and headers" program "${MPICC:-mpicc}"
        want openmpi-bin "an MPI's launcher" program "${MPIEXEC:-mpiexec}"
        want libclang-dev "libclang, which reads mpi.h" libclang
        ;;
    fftw-mpi) want libfftw3-mpi-dev "FFTW for MPI" library fftw3f_mpi ;;
    fftw) want libfftw3-dev "FFTW" header fftw3.h ;;
    pip) want python3-pip "pip" python3 -m pip --version ;;
    oclgrind) want oclgrind "Oclgrind, an OpenCL simulator" program oclgrind ;;
    rusticl)
        # Not the driver itself, which would become every program's.
        for package in $(apt-cache depends mesa-opencl-icd | awk '$1 == "Depends:" { print $2 }'); do
            [[ $package == \<* ]] || want "$package" "a library for rusticl" dpkg -s "$package"
        done
        ;;
    lint)
        want shellcheck "ShellCheck" program shellcheck
        want flake8 "Flake8" program flake8
        ;;
    examples)
        want pkg-config "pkg-config" program pkg-config
        want libstb-dev "the stb image library" header stb/stb_image.h
        ;;
    test)
        ! is_macos || return 0
        want binutils "nm and readelf" program readelf
        want locales "the definitions of locales" test -e /usr/share/i18n/locales/de_DE
        ;;
    clients)
        want clfft-client "clFFT's command-line client" program clFFT-client
        want python3-gpyfft "gpyfft" python_module gpyfft
        want python3-pytest "pytest" python_module pytest
        want libufo-bin "ufo-launch" program ufo-launch
        want ufo-filters "ufo's filters" ufo_filter ifft
        ;;
    suite)
        want dpkg-dev "dpkg-source" program dpkg-source
        want libgtest-dev "GoogleTest" cxx_header gtest/gtest.h
        want libboost-program-options-dev "Boost.Program_options" library boost_program_options
        ;;
    windows) want g++-mingw-w64-x86-64-posix "MinGW-w64, with POSIX threads" mingw_with_threads ;;
    wine) want wine "Wine" program wine ;;
    arm) want g++-aarch64-linux-gnu "GCC for aarch64" program aarch64-linux-gnu-g++ ;;
    qemu) want qemu-user-static "QEMU's user-mode emulator" program qemu-aarch64-static ;;
    macos)
        want_group pip
        want unzip "unzip" program unzip
        ;;
    glibc-2.17) ;;
    offline)
        want_group pip
        want clang-19 "Clang 19, for AMD's and NVIDIA's GPUs" program clang-19
        want libclc-19 "libclc, OpenCL's built-ins for NVIDIA" test -e /usr/lib/clc/nvptx64--nvidiacl.bc
        for package in libigc1 libigdfcl1 libigdgmm12; do
            want "$package" "a library of Intel's GPU compiler" dpkg -s "$package"
        done
        ;;
    llvm) want llvm "LLVM's tools for binaries of any system" program llvm-readobj ;;
    *)
        echo "need.sh: there is no group '$1'" >&2
        exit 2
        ;;
    esac
}

for group in "$@"; do
    want_group "$group"
done
((${#packages[@]})) || exit 0

echo "This machine lacks:"
for i in "${!packages[@]}"; do
    echo "  ${descriptions[i]} (Debian package ${packages[i]})"
done

if [[ ! -e /etc/debian_version ]]; then
    echo "Install these with your system's package manager, then run the command again." >&2
    exit 1
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing them with apt-get."
# One unreachable repository fails the update, but need not stop the installation.
"${as_root[@]}" apt-get -qq update || true
if ! "${as_root[@]}" apt-get -qq -y -o DPkg::Lock::Timeout=120 --no-install-recommends \
    install "${packages[@]}" >/dev/null; then
    echo "That failed. Run this as root, then try again: apt-get install ${packages[*]}" >&2
    exit 1
fi
