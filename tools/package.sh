#!/usr/bin/env bash
# Packs the built //:prefix into DIR: as a tarball with its libraries, and as a Debian package that
# depends on the system's.
set -euo pipefail
umask 022

mkdir -p "$1"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(bazel-bin/bin/clsan --version | cut -d' ' -f2)

tree=clsan-$version-linux-$(uname -m)
tools/install.sh "$work/$tree" . >/dev/null
# A library with a search path of its own, as LLVM has, would pass over the bundled ones.
patchelf --remove-rpath "$work/$tree"/lib/clsan/*
tar -C "$work" --owner=0 --group=0 -czf "$out/$tree.tar.gz" "$tree"
echo "Wrote $out/$tree.tar.gz"

maintainer=${DEBEMAIL:-$(git log -1 --format='%an <%ae>' 2>/dev/null || echo "$USER")}
architecture=$(dpkg --print-architecture)
tools/install.sh "$work/deb/usr" '^$' >/dev/null
cd "$work"
gzip -9n deb/usr/share/man/man1/clsan.1
mv deb/usr/share/doc/clsan/{LICENSE,copyright}
mkdir debian deb/DEBIAN
touch debian/control # dpkg-shlibdeps insists on it.
depends=$(find deb -type f -executable -exec dpkg-shlibdeps --warnings=0 -O {} +)
cat >deb/DEBIAN/control <<EOF
Package: clsan
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk deb/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: pocl-opencl-icd
Section: devel
Priority: optional
Description: sanitizer for OpenCL programs
 Finds races, misused mappings, lifetime errors and kernel bugs in an
 unmodified OpenCL program while it runs on its real driver.
EOF
dpkg-deb --root-owner-group --build deb "$out/clsan_${version}_$architecture.deb" >/dev/null
echo "Wrote $out/clsan_${version}_$architecture.deb"
