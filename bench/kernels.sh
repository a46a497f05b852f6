#!/usr/bin/env bash
# Times kernels and tiny launches: bare, under clsan, and under Oclgrind and compute-sanitizer where
# those are installed. Prints lines of ROW, SETUP and NANOSECONDS. BUILT names the built tree.
set -euo pipefail

built=$(realpath "${BUILT:-bazel-bin}")
here=$(dirname "${BASH_SOURCE[0]}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat "$here"/kernels*.cl >"$scratch/kernels.cl"
kernels=("$built/bench/kernels" "$scratch/kernels.cl")

# as SETUP COMMAND...
as() { "${@:2}" | awk -v OFS='\t' -v setup="$1" '$1 ~ "/" && NF == 2 { print $1, setup, $2 }'; }

for ((repeat = 0; repeat < ${REPEATS:-2}; ++repeat)); do
  as bare "${kernels[@]}"
  as bare "$built/bench/kernels_tiny"
  for level in bounds full; do
    as "$level" "$built/bin/clsan" run --quiet --level "$level" -- "${kernels[@]}"
  done
  as full "$built/bin/clsan" run --quiet -- "$built/bench/kernels_tiny"
done
if command -v oclgrind >/dev/null; then
  as oclgrind oclgrind --data-races "${kernels[@]}" small
fi
if command -v nvcc >/dev/null && nvidia-smi &>/dev/null; then
  nvcc -std=c++17 -O2 -arch=native -I"$here/.." -o "$scratch/cuda" "$here/kernels.cu" >&2
  as cuda "$scratch/cuda"
  # The small sizes come first. What a tool has not got to in time has no row.
  for tool in memcheck racecheck; do
    as "$tool" timeout "${SANITIZER_SECONDS:-60}" compute-sanitizer --tool "$tool" "$scratch/cuda" ||
      [[ $? -eq 124 ]]
  done
fi
