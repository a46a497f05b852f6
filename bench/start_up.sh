#!/usr/bin/env bash
# The wall time of a program that starts, builds one kernel and launches it: with empty caches, and
# with full ones. "no kernel" only opens a context and reads a buffer.
set -euo pipefail

built=$(realpath "${BUILT:-bazel-bin}")
cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT
export XDG_CACHE_HOME=$cache/warm

# best COUNT COMMAND...: the least time, in milliseconds. COLD=1 empties the caches each time.
best() {
  local run start
  for ((run = 0; run < $1; ++run)); do
    [[ -z ${COLD:-} ]] || rm -rf "$XDG_CACHE_HOME"
    start=$EPOCHREALTIME
    "${@:2}" >/dev/null
    echo "$start $EPOCHREALTIME"
  done | awk 'NR == 1 || $2 - $1 < least { least = $2 - $1 } END { print 1000 * least }'
}

# row NAME COUNT COMMAND...
row() {
  local bare layer run
  bare=$(best "${@:2}")
  layer=$(OPENCL_LAYERS=$built/lib/libclsan.so CLSAN_OPTIONS=quiet=1 best "${@:2}")
  run=$(best "$2" "$built/bin/clsan" run --quiet -- "${@:3}")
  awk -v name="$1" -v bare="$bare" -v layer="$layer" -v run="$run" 'BEGIN {
    printf "%-12s %9.1f %7.2fx %+8.1f ms %7.2fx %+8.1f ms\n", name, bare, layer / bare, layer - bare, run / bare, run - bare
  }'
}

printf '\n%-12s %9s %20s %20s\n' start-up 'bare ms' OPENCL_LAYERS 'clsan run'
row 'no kernel' 20 "$built/testapps/stress/stress" commands 1
COLD=1 row 'cold build' 3 "$built/testapps/stress/stress" buffers 1
row 'warm build' 20 "$built/testapps/stress/stress" buffers 1
