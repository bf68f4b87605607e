#!/usr/bin/env bash
# Usage: deb.sh FOLDER
# Packs a finished release build as a .deb that stands in for libclfft2 and libclfft-dev.
set -euo pipefail
# shellcheck source=scripts/versions.sh
source scripts/versions.sh
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/clfft-rs
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
architecture=$(dpkg --print-architecture)
binaries=("$root$libdir/libclFFT.so.$(api_version)" "$root/usr/bin/clfft")

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir scripts/install.sh --quiet
strip --strip-unneeded "${binaries[@]}"
install -D -m 644 LICENSE "$root/usr/share/doc/clfft-rs/copyright"
install -m 644 -t "$root/usr/share/doc/clfft-rs" README.md CHANGELOG.md
install -D -m 644 -t "$root/usr/share/doc/clfft-rs/docs" docs/*
install -D -m 644 -t "$root/DEBIAN" packaging/debian/{shlibs,triggers}

# dpkg-shlibdeps wants a source package around it, however empty.
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "${binaries[@]}" 2>log) || { cat "$work/log" >&2; exit 1; }

# clfft-client depends on the exact version of the distribution's libclfft2.
provides="libclfft2 (= $(api_version)), libclfft-dev (= $(api_version))"
for version in $(apt-cache show libclfft2 2>/dev/null | sed -n 's/^Version: //p' | sort -u); do
    provides+=", libclfft2 (= $version)"
done

cat - packaging/debian/control >"$root/DEBIAN/control" <<EOF
Package: clfft-rs
Version: $(package_version)
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, ocl-icd-opencl-dev | opencl-dev
Provides: $provides
EOF

mkdir -p "$1"
package=$1/clfft-rs_$(package_version)_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >/dev/null
printf 'Built %s. Install it with: sudo apt install %q\n' "$package" "$(realpath "$package")"
