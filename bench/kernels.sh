#!/usr/bin/env bash
# Prints how much slower each kernel of kernels.cl runs under clsan, and under Oclgrind if that is
# installed. BUILT names the built tree.
set -euo pipefail

built=$(realpath "${BUILT:-bazel-bin}")
program=("$built/bench/kernels" "$(dirname "${BASH_SOURCE[0]}")/kernels.cl")

{
  for ((repeat = 0; repeat < ${REPEATS:-2}; ++repeat)); do
    "${program[@]}" | sed 's/^/bare /'
    for level in bounds full; do
      "$built/bin/clsan" run --quiet --level "$level" -- "${program[@]}" | sed "s/^/$level /"
    done
  done
  if command -v oclgrind >/dev/null; then
    oclgrind --data-races "${program[@]}" small | sed 's/^/oclgrind /'
  fi
} | awk '
  function keep(key, value) { if (!(key in best) || value < best[key]) best[key] = value }
  function cell(setup, row, launch, clock,    ratio) {
    if (!((setup, row, launch, clock) in best)) return sprintf(" %9s", "")
    ratio = best[setup, row, launch, clock] / best["bare", row, launch, clock]
    logs[setup, launch, clock] += log(ratio)
    ++counts[setup, launch, clock]
    return sprintf(ratio < 100 ? " %9.2f" : " %9.0f", ratio)
  }
  function mean(setup, launch, clock) {
    if (!((setup, launch, clock) in counts)) return sprintf(" %9s", "")
    return sprintf(" %9.2f", exp(logs[setup, launch, clock] / counts[setup, launch, clock]))
  }
  !($2 in seen) { seen[$2]; rows[++count] = $2 }
  { keep($1 SUBSEP $2 SUBSEP $3 SUBSEP "kernel", $4); keep($1 SUBSEP $2 SUBSEP $3 SUBSEP "wall", $5) }
  END {
    split("bounds bounds full full oclgrind", setups)
    split("new repeat new repeat new", launches)
    printf "\n%-26s %19s %19s %9s\n", "kernel time, times bare", "bounds", "full", "oclgrind"
    printf "%-16s %9s %9s %9s %9s %9s\n", "", "bare us", "new", "repeat", "new", "repeat"
    for (i = 1; i <= count; ++i) {
      printf "%-16s %9.1f", rows[i], best["bare", rows[i], "repeat", "kernel"] / 1000
      for (j = 1; j <= 5; ++j) {
        printf "%s", cell(setups[j], rows[i], launches[j], "kernel")
        cell(setups[j], rows[i], launches[j], "wall")
      }
      printf "\n"
    }
    printf "%-26s", "geomean"
    for (j = 1; j <= 5; ++j) printf "%s", mean(setups[j], launches[j], "kernel")
    printf "\n%-26s", "geomean, enqueue to finish"
    for (j = 1; j <= 5; ++j) printf "%s", mean(setups[j], launches[j], "wall")
    printf "\n"
  }'
