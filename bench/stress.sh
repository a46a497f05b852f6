#!/usr/bin/env bash
# Runs each stress shape at a tenth of its size and at its size, with and without clsan. Time and
# memory should grow no faster with clsan than without.
set -euo pipefail

built=$(realpath "${BUILT:-bazel-bin}")
stress=$built/testapps/stress/stress
[[ $# -gt 0 ]] || set -- threads=2000 commands=10000000 unwaited=1000000 unordered=100000 \
  buffers=100000 queues=1000 mebibytes=2048 lines=50000

printf '\n%-10s %9s %8s %9s %8s %9s\n' stress count 'bare s' 'bare MiB' 'clsan s' 'clsan MiB'
for shape; do
  for count in $((${shape#*=} / 10)) "${shape#*=}"; do
    read -r -a bare < <("$stress" "${shape%=*}" "$count")
    read -r -a checked < <("$built/bin/clsan" run --quiet --fail-on warning -- "$stress" "${shape%=*}" "$count" || echo failed)
    printf '%-10s %9d %8s %9s %8s %9s\n' "${shape%=*}" "$count" "${bare[@]}" "${checked[@]}"
  done
done
