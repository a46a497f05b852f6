#!/usr/bin/env bash
# Copies the built //:prefix into PREFIX, with the shared libraries that a system may lack.
set -euo pipefail

prefix=$1
bundled='lib(absl_|xxhash|dw\.|elf\.)'

bazel cquery --output=files //:prefix 2>/dev/null | while read -r built; do
  install -D -m 755 "$built" "$prefix/${built#bazel-out/*/bin/}"
  { ldd "$built" 2>/dev/null || true; } | awk '$2 == "=>" { print $3 }' | { grep -E "$bundled" || true; } |
    xargs -r install -D -m 644 -t "$prefix/lib/clsan"
done
echo "Installed $prefix/bin/clsan and $prefix/lib/libclsan.so"
