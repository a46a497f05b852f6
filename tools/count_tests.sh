#!/usr/bin/env bash
# Prints "N passed, N failed" for the test cases of the last `bazel test //...`.
set -euo pipefail

bazel query 'tests(//...) except attr(tags, manual, //...)' 2>/dev/null | while read -r target; do
  log=bazel-testlogs/$(tr : / <<<"${target#//}")
  find "$log" -name test.log -exec cat {} + 2>/dev/null | awk '
    /^\[       OK \]/ { print "passed" }
    /^\[  SKIPPED \].*ms\)$/ { print "skipped" }
    /^\[ RUN      \]/ { print "run"; ran = 1 }
    END { if (!ran) print "run" }' || true
done | awk '
  { count[$1]++ }
  END {
    printf "%d passed, %d failed", count["passed"], count["run"] - count["passed"] - count["skipped"]
    print count["skipped"] ? ", " count["skipped"] " skipped" : ""
  }'
