#!/usr/bin/env bash
# Installs a finished release build in each supported way, and uses the result as a user would.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/clients/loader.sh
source tests/clients/loader.sh
unset PREFIX LIBDIR DESTDIR LD_LIBRARY_PATH

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
prefix="$work/a prefix"
moved="$work/moved & renamed"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

files_under() { (cd "$1" && find . ! -type d -printf '%P\n' | LC_ALL=C sort); }

# `set -e` ignores the status of `! command`.
refused() { if "$@"; then return 1; fi; }

staged_install_has_the_expected_files() {
    make install DESTDIR="$work/dest dir" PREFIX=/opt/fft
    diff tests/packaging/installed-files.txt <(files_under "$work/dest dir/opt/fft")
    refused grep -rIF "$work" "$work/dest dir"
    "$work/dest dir/opt/fft/bin/clfft" --help
}

uninstall_removes_our_files_only() {
    touch "$work/dest dir/opt/fft/share/clFFT/neighbour"
    make uninstall DESTDIR="$work/dest dir" PREFIX=/opt/fft
    [[ $(files_under "$work/dest dir") == opt/fft/share/clFFT/neighbour ]]
    [[ ! -e "$work/dest dir/opt/fft/lib/cmake/clFFT" ]]
}

pkg_config_links_the_shared_library() {
    make install PREFIX="$prefix"
    cp -r examples "$work/examples"
    make -B -C "$work/examples" complex_1d lowpass
    loads "$prefix/lib" "$work/examples/complex_1d"
}

pkg_config_links_the_static_library() {
    pkg-config --cflags --libs --static clFFT |
        xargs cc examples/complex_1d.c -o "$work/static" "$prefix/lib/libclFFT.a" -Wl,--as-needed
    refused grep libclFFT <(readelf -d "$work/static")
    "$work/static"
}

demo_filters_a_file_and_refuses_bad_ones() {
    cd "$work"
    # Samples alternate between 64 and 192, so filtering must give what a flat 128 gives.
    { printf 'P5 6 4 255\n' && printf '\100\300%.0s' {1..12}; } >"fine stripes.pgm"
    { printf 'P5 6 4 255\n' && printf '\200%.0s' {1..24}; } >flat.pgm
    examples/lowpass -o stripes.png "fine stripes.pgm"
    examples/lowpass -o flat.png flat.pgm
    cmp stripes.png flat.png
    refused examples/lowpass -o flat.png flat.png
    refused examples/lowpass examples/Makefile
    refused examples/lowpass missing.png
}

make_demo_takes_any_file_name() {
    local image="$work/\$(error expanded) \$5 'flat'.pgm"
    cp "$work/flat.pgm" "$image"
    make demo IMAGE="$image" | grep -F "$image, 6 x 4"
}

# consume PROJECT OPTION: builds and runs one of the CMake projects beside this script.
consume() {
    local build
    build=$(mktemp -d -p "$work")
    cmake -S "tests/packaging/$1" -B "$build" "$2"
    cmake --build "$build"
    loads "$moved/lib" "$build/consumer"
}

cmake_finds_a_moved_tree() {
    mv "$prefix" "$moved"
    consume find-package -DCMAKE_PREFIX_PATH="$moved"
}

arrayfire_takes_the_folder_or_a_link_to_it() {
    consume arrayfire -DFETCHCONTENT_SOURCE_DIR_OCL_CLFFT="$moved/share/clFFT/arrayfire"
    ln -s "$moved/share/clFFT/arrayfire" "$work/ocl_clfft-src"
    consume arrayfire -DFETCHCONTENT_SOURCE_DIR_OCL_CLFFT="$work/ocl_clfft-src"
}

deb_stands_in_for_debians_packages() {
    scripts/deb.sh "$work"
    apt-get --simulate install "$work"/*.deb python3-gpyfft ufo-filters clfft-client | tee "$work/plan"
    refused grep -E '^(Inst libclfft|Remv (python3-gpyfft|ufo-filters|clfft-client))' "$work/plan"
    dpkg-deb --extract "$work"/*.deb "$work/deb"
    run_on "$work/deb/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)" "$work/examples/complex_1d"
}

source_package_holds_what_make_needs() {
    cargo package --locked --allow-dirty --list | sort >"$work/packed"
    find Makefile src kernels include scripts packaging examples/Makefile examples/*.[ch]* bench docs -type f |
        sort | comm -23 - "$work/packed" | refused grep .
}

for check in \
    staged_install_has_the_expected_files \
    uninstall_removes_our_files_only \
    pkg_config_links_the_shared_library \
    pkg_config_links_the_static_library \
    demo_filters_a_file_and_refuses_bad_ones \
    make_demo_takes_any_file_name \
    cmake_finds_a_moved_tree \
    arrayfire_takes_the_folder_or_a_link_to_it \
    deb_stands_in_for_debians_packages \
    source_package_holds_what_make_needs; do
    # Under `if` or `||`, a failure in the middle of a check would go unnoticed.
    set +e
    (set -ex && "$check") >"$work/log" 2>&1
    status=$?
    set -e
    if ((status != 0)); then
        echo "FAIL  ${check//_/ }"
        cat "$work/log"
        exit 1
    fi
    echo "ok    ${check//_/ }"
done
