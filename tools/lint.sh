#!/usr/bin/env bash
# Checks formatting and lints the given files and folders, or the whole project.
# With --fix first, reformats them before checking.
set -euo pipefail

fix=false
if [[ ${1:-} == --fix ]]; then
  fix=true
  shift
fi
paths=("$@")

# each REGEX COMMAND...: runs the command on the project's files that match.
each() {
  local pattern=$1 file
  shift
  git ls-files -z --cached --others --exclude-standard -- "${paths[@]}" |
    { grep -zE "$pattern" || true; } |
    while IFS= read -r -d '' file; do [[ ! -f $file ]] || printf '%s\0' "$file"; done |
    xargs -0 -r "$@"
}

sources='\.(c|cc|h)$'
build_files='(BUILD\.bazel|WORKSPACE|\.bzl)$'
if $fix; then
  each "$sources" clang-format-22 -i
  each "$build_files" buildifier -lint=fix
fi

mapfile -t flags < <(grep -oE '"CL_[A-Z0-9_=]+"' third_party/BUILD.bazel | sed -E 's/"(.*)"/-D\1/')
flags+=(-I. -isystem /usr/lib/llvm-16/include -DNDEBUG)
tidy=(-P "$(nproc)" -I '{}' clang-tidy-22 --quiet '{}' --)

status=0
each "$sources" clang-format-22 --dry-run --Werror || status=1
each "$build_files" buildifier -mode=diff -diff_command=diff -lint=warn || status=1
each '(\.sh|\.bash|^dev|^\.ci/run)$' shellcheck -x || status=1
each '\.py$' ruff check --quiet --no-cache || status=1
each '\.py$' mypy --strict --ignore-missing-imports --cache-dir=/dev/null --no-error-summary || status=1
each '\.cc$' "${tidy[@]}" "${flags[@]}" -std=c++20 || status=1
each '\.c$' "${tidy[@]}" "${flags[@]}" -std=gnu11 || status=1
exit "$status"
