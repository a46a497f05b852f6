#!/usr/bin/env bash
# Runs other people's programs with and without clsan: cold, bare, then warm. Fails if a result or
# an exit status changes, or on an error or warning that known.txt does not list.
#   run.sh SET...    quick, programs, piglit, clblast or pyopencl; ONLY=PATTERN picks among them
# LEVEL sets --level, and REPEATS keeps the best of that many warm times.
set -uo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
clsan=$(realpath "${BUILT:-bazel-bin}")/bin/clsan
work=${FIELD_DIR:-$(mktemp -d)}
piglit=/usr/lib/x86_64-linux-gnu/piglit
examples=/usr/share/doc/python-pyopencl-doc/examples
export XDG_CACHE_HOME=$work/cache PYOPENCL_CTX=0 PYOPENCL_TEST=0 OPENCV_OPENCL_DEVICE=:CPU:
mkdir -p "$work" && cd "$work" || exit
failures=0

is_known() {
  local pattern rule
  while read -r pattern rule; do
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $1 == $pattern && $2 == "$rule" ]] && return
  done <"$here/known.txt"
  return 1
}

least() { printf '%s\n' "$@" | sort -g | head -n 1; }

# attempt LOG RESULT_REGEX COMMAND...: sets `outcome` and `seconds`.
attempt() {
  local log=$1 result=$2 start=$EPOCHREALTIME
  shift 2
  timeout "${LIMIT:-900}" "$@" >"$log.out" 2>"$log.err" </dev/null
  outcome="$? $(grep -aoE "$result" "$log.out" | cksum)"
  seconds=$(awk "BEGIN { printf \"%.3f\", $EPOCHREALTIME - $start }")
}

# try NAME RESULT_REGEX COMMAND...: the regular expression picks the results out of its output.
try() {
  local name=$1 result=$2 outcome seconds cold bare bare_seconds rule verdict=same findings=''
  shift 2
  # shellcheck disable=SC2053
  [[ $name == ${ONLY:-*} ]] || return
  local checked=("$clsan" run --fail-on never --level "${LEVEL:-full}" -- "$@")
  attempt "$name.cold" "$result" "${checked[@]}"
  cold=$outcome
  attempt "$name.bare" "$result" "$@"
  bare=$outcome bare_seconds=$seconds
  attempt "$name.warm" "$result" "${checked[@]}"

  [[ $cold == "$bare" && $outcome == "$bare" ]] || verdict=CHANGED
  local warm_seconds=$seconds repeat
  for ((repeat = 1; repeat < ${REPEATS:-1}; ++repeat)); do
    attempt "$name.bare" "$result" "$@"
    bare_seconds=$(least "$bare_seconds" "$seconds")
    attempt "$name.warm" "$result" "${checked[@]}"
    warm_seconds=$(least "$warm_seconds" "$seconds")
  done
  [[ ${bare%% *} == 0 ]] || findings="(fails without clsan) "
  [[ ${bare%% *} != 0 ]] || grep -aq 'checked: [1-9]' "$name.warm.err" || verdict=UNCHECKED
  while read -r rule; do
    findings+="$rule "
    is_known "$name" "$rule" || [[ $verdict != same ]] || verdict=NEW-FINDING
  done < <(sed -nE 's/^clsan: (error|warning)\[([a-z-]+)\].*/\2/p' "$name".{cold,warm}.err | sort -u)
  [[ $verdict == same ]] || ((++failures))
  printf '%-44s %-11s %7s %7s  %s\n' "$name" "$verdict" "$bare_seconds" "$warm_seconds" "$findings"
}

try_clblast() { try "clblast_$1" '[0-9]+ test\(s\) [a-z]+' "clblast_test_$1" -q; }
try_piglit() { try "piglit_$1" 'PIGLIT: .*' "${@:2}"; }
try_pytest() {
  cp -rn "$examples"/* .
  try "pyopencl_$1" '[0-9]+ (passed|failed|skipped|errors?)' /usr/bin/python3 -m pytest -q -p no:cacheprovider "${@:2}"
}

quick() {
  try_clblast xaxpy
  try_pytest copies test_enqueue_copy.py
  try pyopencl_svm 'done' /usr/bin/python3 "$examples/svm.py"
}

programs() {
  quick
  try clpeak 'Kernel launch latency' clpeak --kernel-latency
  try_clblast xdot
  try clblast_tuner 'Found best result' clblast_tuner_xdot -n 16384 -runs 2
  try_pytest api test_wrapper.py
  try_pytest ordering test_array.py test_algorithm.py test_clmath.py -k 'outoforder or event_management'
  try pyopencl_array_svm '.*' /usr/bin/python3 "$examples/demo_array_svm.py"
  try clfft 'PASS|FAIL' clFFT-client -c -x 1024 -p 20
  try_piglit buffer-flags "$piglit/bin/cl-custom-buffer-flags"
  try_piglit calls-struct "$piglit/bin/cl-program-tester" "$piglit/tests/cl/program/execute/calls-struct.cl"
  try_piglit sub-buffer "$piglit/bin/cl-custom-use-sub-buffer-in-kernel"
  try opencv '.*' /usr/bin/python3 "$here/opencv.py"
  try ffmpeg 'MD5=.*' ffmpeg -nostdin -v error -init_hw_device opencl=d:0.0 -filter_hw_device d \
    -f lavfi -i testsrc2=s=128x96:r=10:d=2 \
    -vf format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,sobel_opencl,hwdownload,format=yuv420p -f md5 -
  try hashcat ':abc' hashcat -m 0 -a 3 -D 1 -O --potfile-disable --quiet --session "$$" \
    900150983cd24fb0d6963f7d28e17f72 '?l?l?l'
}

piglit() {
  local test
  for test in "$piglit"/bin/cl-{api,custom,interop,program}-*; do
    [[ $test == */cl-program-tester ]] || try_piglit "${test##*/cl-}" "$test"
  done
  while read -r test; do
    try_piglit "${test##*/}" "$piglit/bin/cl-program-tester" "$test"
  done < <(find "$piglit"/{tests,generated_tests}/cl \( -name '*.cl' -o -name '*.program_test' \) | sort)
}

clblast() {
  local test
  for test in /usr/bin/clblast_test_x*; do try_clblast "${test##*_}"; done
}

pyopencl() {
  local test
  for test in "$examples"/test_*.py; do try_pytest "$(basename "$test" .py)" "${test##*/}"; done
}

printf '%-44s %-11s %7s %7s  %s\n' program result 'bare s' 'clsan s' findings
for set in "${@:-programs}"; do
  case $set in
    quick) quick ;;
    programs) programs ;;
    piglit) piglit ;;
    clblast) clblast ;;
    pyopencl) pyopencl ;;
    *) echo "no set is named '$set'" >&2 && exit 2 ;;
  esac
done
if ((failures > 0)); then
  echo "$failures need a look; the logs are in $work"
  exit 1
fi
[[ -n ${FIELD_DIR:-} ]] || rm -rf "$work"
