#!/usr/bin/env bash
# Installs a finished release build in each supported way, and uses the result as a user would.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tests/clients/loader.sh
source tests/clients/loader.sh
# shellcheck source=tests/checks.sh
source tests/checks.sh
unset PREFIX LIBDIR DESTDIR LD_LIBRARY_PATH

target=$(realpath "${CARGO_TARGET_DIR:-target}")
prefix="$work/a prefix"
moved="$work/moved & renamed"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

staged_install_has_the_expected_files() {
    make install DESTDIR="$work/dest dir" PREFIX=/opt/fft
    diff tests/packaging/installed-files.txt <(files_under "$work/dest dir/opt/fft")
    refused grep -rIF "$work" "$work/dest dir"
    "$work/dest dir/opt/fft/bin/clfft" --help
    make install DESTDIR="$work/root" PREFIX=/
    diff tests/packaging/installed-files.txt <(files_under "$work/root")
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

cmake_installs_what_make_does() {
    cmake -B "$work/build" -DCLFFT_CARGO_TARGET_DIR="$target" -DCMAKE_INSTALL_LIBDIR=lib/other
    cmake --build "$work/build"
    DESTDIR="$work/by cmake" cmake --install "$work/build" --prefix "/opt/it's #1"
    make install DESTDIR="$work/by make" PREFIX="/opt/it's #1" LIBDIR=lib/other
    diff -r --no-dereference "$work/by cmake" "$work/by make"
    diff <(files_under "$work/by cmake") <(cut -c 2- "$work/build/install_manifest.txt" | LC_ALL=C sort)
}

# configure_and_build PROJECT OPTION...: builds one of the CMake projects beside this script, in $build.
configure_and_build() {
    build=$(mktemp -d -p "$work")
    cmake -S "tests/packaging/$1" -B "$build" "${@:2}"
    cmake --build "$build"
}

consume() {
    configure_and_build "$@"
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

# vendor PROJECT OPTION...: the same, on one unoptimised build of the library for all.
vendor() {
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 configure_and_build "$@" -DCLFFT_CARGO_TARGET_DIR="$target/vendored"
}

arrayfire_takes_a_checkout() {
    vendor arrayfire -DFETCHCONTENT_SOURCE_DIR_OCL_CLFFT="$PWD"
    refused grep libclFFT <(readelf -d "$build/libbackend.so")
    "$build/consumer"
}

vendoring_project_links_either_library() {
    vendor vendoring -DCHECKOUT="$PWD"
    refused grep libclFFT <(readelf -d "$build/consumer")
    "$build/consumer"
    vendor vendoring -DCHECKOUT="$PWD" -DBUILD_SHARED_LIBS=ON
    loads "$build/_deps/clfft-build/staged/lib" "$build/consumer"
    cmake --install "$build" --prefix "$build/installed"
    diff <(grep -v ^bin/ tests/packaging/installed-files.txt) <(files_under "$build/installed")
}

dependent_crate_gets_none_of_our_link_flags() {
    cargo init --lib --vcs none "$work/dependent"
    cp Cargo.lock "$work/dependent"
    printf 'clfft-rs = { path = "%s", default-features = false }\n[lib]\ncrate-type = ["cdylib"]\n' "$PWD" \
        >>"$work/dependent/Cargo.toml"
    echo 'extern crate clFFT;' >"$work/dependent/src/lib.rs"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
        cargo build --release --manifest-path "$work/dependent/Cargo.toml" --target-dir "$target/vendored"
    readelf -d "$target/vendored/release/libdependent.so" >"$work/dynamic"
    refused grep -E 'SONAME|NODELETE' "$work/dynamic"
    readelf -d "$target/release/libclFFT.so" | grep NODELETE
    refused grep libclFFT <(readelf -d "$target/release/clfft")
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
    find Makefile CMakeLists.txt src kernels include scripts packaging examples/Makefile examples/*.[ch]* bench docs -type f |
        sort | comm -23 - "$work/packed" | refused grep .
}

run_checks \
    staged_install_has_the_expected_files \
    uninstall_removes_our_files_only \
    pkg_config_links_the_shared_library \
    pkg_config_links_the_static_library \
    demo_filters_a_file_and_refuses_bad_ones \
    make_demo_takes_any_file_name \
    cmake_installs_what_make_does \
    cmake_finds_a_moved_tree \
    arrayfire_takes_the_folder_or_a_link_to_it \
    arrayfire_takes_a_checkout \
    vendoring_project_links_either_library \
    dependent_crate_gets_none_of_our_link_flags \
    deb_stands_in_for_debians_packages \
    source_package_holds_what_make_needs
