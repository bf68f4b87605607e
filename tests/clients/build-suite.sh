#!/usr/bin/env bash
# Usage: build-suite.sh PREFIX FOLDER
# Gets clFFT's test suite from the distribution's source package, and builds it as FOLDER/Test
# against the headers and library under PREFIX.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
prefix=$(realpath "${1:?usage: build-suite.sh PREFIX FOLDER}")
mkdir -p "${2:?usage: build-suite.sh PREFIX FOLDER}"
cd "$2"

# Few systems enable source packages, so apt gets a private list: the sources of whichever
# repositories carry libclfft2.
get_source() {
    rm -rf apt
    mkdir -p apt/lists/partial apt/cache apt/none
    apt-cache madison libclfft2 |
        awk '$NF == "Packages" { split($6, part, "/"); print "deb-src", $5, part[1], part[2] }' |
        sort -u >apt/sources.list
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
        -o "Dir::Etc::SourceParts=$PWD/apt/none" -o "Dir::State::Lists=$PWD/apt/lists"
        -o "Dir::Cache=$PWD/apt/cache")
    "${apt[@]}" update
    (cd apt && "${apt[@]}" source clfft)
    mv apt/clfft-*/ source
    rm -rf apt
}

if [[ ! -d source ]]; then
    echo "Getting the source package of clFFT with apt."
    get_source
fi

# The suite includes clFFT.h by a relative path too.
ln -sf "$prefix/include/clFFT.h" source/src/include/clFFT.h
cp -p "$here/one-context.c" .
PKG_CONFIG_PATH=$prefix/lib/pkgconfig make -s -j "${JOBS:-$(nproc)}" -f "$here/suite.mk"
