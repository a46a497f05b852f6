#!/usr/bin/env bash
# Runs the named benchmarks, or all, and prints each one's table. BUILT names the built tree.
set -euo pipefail

built=$(realpath "${BUILT:-bazel-bin}")
repeats=${REPEATS:-5}

# compare PROGRAM LEVEL: alternates the set-ups, and keeps the best time of each row in each.
compare() {
  local program=$built/bench/$1 repeat
  for ((repeat = 0; repeat < repeats; ++repeat)); do
    "$program" | sed 's/^/bare /'
    OPENCL_LAYERS=$built/testapps/drivers/libfaulty_driver.so "$program" | sed 's/^/empty /'
    OPENCL_LAYERS=$built/lib/libclsan.so CLSAN_OPTIONS=level=$2:quiet=1 "$program" | sed 's/^/layer /'
    "$built/bin/clsan" run --quiet --level "$2" -- "$program" | sed 's/^/run /'
  done | awk -v title="$1, --level $2" '
    !($2 in seen) { seen[$2]; rows[++count] = $2 }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
      printf "\n%-28s %12s %12s %22s %22s\n", title, "bare ns", "empty layer", "OPENCL_LAYERS", "clsan run"
      for (i = 1; i <= count; ++i) {
        bare = best["bare", rows[i]]
        printf "%-28s %12d %11.2fx", rows[i], bare, best["empty", rows[i]] / bare
        printf " %5.2fx %+12d ns", best["layer", rows[i]] / bare, best["layer", rows[i]] - bare
        printf " %5.2fx %+12d ns\n", best["run", rows[i]] / bare, best["run", rows[i]] - bare
      }
    }'
}

[[ $# -gt 0 ]] || set -- calls transfers start-up kernels
for name; do
  case $name in
    calls) compare calls host ;;
    transfers) compare transfers full ;;
    kernels) "$(dirname "${BASH_SOURCE[0]}")/kernels.sh" ;;
    start-up) "$(dirname "${BASH_SOURCE[0]}")/start_up.sh" ;;
    stress) "$(dirname "${BASH_SOURCE[0]}")/stress.sh" ;;
    *)
      echo "no benchmark is named '$name'" >&2
      exit 2
      ;;
  esac
done
