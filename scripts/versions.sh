# shellcheck shell=bash
# The two version numbers, each read from the one file that states it, and the archives' names.

# This project's own version.
package_version() { sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml; }

# The version of clFFT whose interface the library implements.
api_version() {
    awk '$1 == "#define" { number[$2] = $3 + 0 }
         END { print number["clfftVersionMajor"] "." number["clfftVersionMinor"] "." number["clfftVersionPatch"] }' \
        include/clFFT.version.h
}

# The archive for the target that scripts/cross.sh has set, without its ending.
archive_name() {
    local system
    case $CARGO_BUILD_TARGET in
    *-windows-*) system=windows ;;
    *-apple-*) system=macos ;;
    *) system=linux ;;
    esac
    echo "clfft-rs-$(package_version)-$system-${CARGO_BUILD_TARGET%%-*}"
}
