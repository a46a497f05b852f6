#!/usr/bin/env bash
# Copies the built //:prefix and the manual into PREFIX.
#
#   install.sh PREFIX [BUNDLED]
#
# The shared libraries whose paths match the regular expression BUNDLED go along, with their
# licences. By default those are the small ones that a system may lack.
set -euo pipefail

prefix=$1
bundled=${2:-'lib(absl_|xxhash|dw\.|elf\.)'}
docs=$prefix/share/doc/clsan

# Every system has the first few, and the OpenCL loader must stay the system's own.
never_bundled='/(ld-linux|lib(c|m|dl|rt|pthread|z|lzma|zstd|gcc_s|stdc\+\+|OpenCL)\.so)'

bundle() {
  local package
  install -D -m 644 -t "$prefix/lib/clsan" "$1"
  package=$(dpkg-query -S "*/$(basename "$(realpath "$1")")" 2>/dev/null | cut -d: -f1 | head -1) || true
  [[ ! -f /usr/share/doc/$package/copyright ]] ||
    install -D -m 644 "/usr/share/doc/$package/copyright" "$docs/bundled/$package"
}

mapfile -t files < <(bazel cquery --output=files //:prefix 2>/dev/null)
for built in "${files[@]}"; do
  mode=644
  ! readelf -h "$built" &>/dev/null || mode=755
  install -D -m "$mode" "$built" "$prefix/${built#bazel-out/*/bin/}"
done

{ ldd "${files[@]}" 2>/dev/null || true; } |
  WANTED=$bundled NEVER=$never_bundled awk '
    $2 == "=>" && $3 ~ ENVIRON["WANTED"] && $3 !~ ENVIRON["NEVER"] && !seen[$3]++ { print $3 }' |
  while read -r library; do bundle "$library"; done

for page in LICENSE README.md $(find docs -type f); do
  [[ ! -f $page ]] || install -D -m 644 "$page" "$docs/$page"
done
echo "Installed $prefix/bin/clsan and $prefix/lib/libclsan.so"
