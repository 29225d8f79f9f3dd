#!/usr/bin/env bash
# Runs what `cargo xtask bundle` built. Needs an NVIDIA driver, and no Rust.
set -uo pipefail
shopt -s nullglob

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
passed=0
failed=()

usage() {
    cat <<'END'
Usage: ./run.sh [COMMAND]          The tests and the examples, if no command is given

  tests [PATTERN] [FLAG...]        The GPU tests, with and without profiling. PATTERN is a regular
                                   expression on BUILD/HARNESS::TEST; FLAGs go to the harness
  examples                         Every example at a small size, on the GPU
  examples NAME [ARG...]           One example; with --profile, its profiling build
  benches [ARG...]                 The benchmarks
  sanitize [TOOL] [PATTERN] [FLAG...]
                                   The tests under compute-sanitizer's memcheck, racecheck and
                                   synccheck, or one of them

Each program is stopped after GTAP_TIMEOUT seconds (default 300). Synccheck leaves out tests with
"fault" in their path. A test finds the examples of its own build in GTAP_BIN_DIR.
END
}

die() {
    echo "error: $*" >&2
    exit 2
}

limited() {
    timeout --foreground --kill-after=10 "${GTAP_TIMEOUT:-300}" "$@"
    local status=$?
    ((status == 124)) && echo "error: stopped after ${GTAP_TIMEOUT:-300} s (GTAP_TIMEOUT)" >&2
    return $status
}

# attempt LABEL COMMAND...: runs the command and counts its result.
attempt() {
    local label=$1
    shift
    echo "=== $label"
    if "$@"; then passed=$((passed + 1)); else failed+=("$label"); fi
}

summarize() {
    echo "=== programs: $passed passed, ${#failed[@]} failed"
    ((${#failed[@]} == 0)) || { printf 'FAILED: %s\n' "${failed[@]}" && exit 1; }
    ((passed > 0)) || die "nothing in this bundle matches"
}

need_gpu() {
    [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] ||
        die "skipped, since there is no GPU here (nvidia-smi -L lists none)"
}

# each_harness RUNNER [PATTERN] [FLAG...]: has RUNNER run the matching GPU tests of each harness.
each_harness() {
    local runner=$1 pattern='' harness build label list line names
    shift
    [[ $# -gt 0 && $1 != -* ]] && pattern=$1 && shift
    for harness in "$here"/{plain,profiling}/tests/*; do
        build=${harness%/tests/*}
        label=${build##*/}/${harness##*/}
        list=$(limited "$harness" --list --ignored gpu) || die "$label does not start"
        names=()
        while read -r line; do
            [[ $line == *': test' && $label::${line%: test} =~ $pattern ]] || continue
            # Threads that leave early on purpose are just what synccheck reports.
            [[ $runner == synccheck && ${line//default/} == *fault* ]] && continue
            names+=("${line%: test}")
        done <<<"$list"
        ((${#names[@]} > 0)) || continue
        GTAP_BIN_DIR=$build/bin attempt "$label ($runner)" \
            "$runner" "$harness" --ignored --test-threads 1 --exact "${names[@]}" "$@"
    done
}

direct() { limited "$@"; }
memcheck() { sanitized memcheck "$@"; }
racecheck() { sanitized racecheck "$@"; }
synccheck() { sanitized synccheck "$@"; }

# Racecheck's warnings leave the exit status alone, so its summary is read too.
sanitized() {
    local log status
    log=$(mktemp) || return
    limited compute-sanitizer --error-exitcode 1 --tool "$@" 2>&1 | tee "$log"
    status=$?
    grep -Eq 'RACECHECK SUMMARY: .* [1-9][0-9]* warning' "$log" && status=1
    rm -f "$log"
    return $status
}

sanitize() {
    local tools=(memcheck racecheck synccheck) tool
    [[ ${1:-} =~ ^(memcheck|racecheck|synccheck)$ ]] && tools=("$1") && shift
    PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
    command -v compute-sanitizer >/dev/null ||
        die "compute-sanitizer is not on PATH; it comes with the CUDA toolkit"
    for tool in "${tools[@]}"; do each_harness "$tool" "$@"; done
}

small_arguments() {
    case $1 in
    fib) echo 30 ;;
    nqueens | tree) echo 12 ;;
    cilksort | mergesort) echo 1000000 ;;
    uts) echo T1 ;;
    bfs) echo grid:256 --source 0 ;;
    spmv | pagerank) echo rmat:14 ;;
    kclique) echo rmat:10 -k 3 ;;
    esac
}

all_examples() {
    local program name args
    for program in "$here"/plain/bin/*; do
        name=${program##*/}
        [[ $name == gtap-* ]] && continue
        read -ra args <<<"$(small_arguments "$name") --backend cuda"
        attempt "$name ${args[*]}" limited "$program" "${args[@]}"
    done
}

one_program() {
    local name=$1 build=plain arg
    shift
    for arg in "$@"; do [[ $arg == --profile || $arg == --profile=* ]] && build=profiling; done
    [[ -x $here/$build/bin/$name ]] || die "this bundle has no $build build of $name"
    limited "$here/$build/bin/$name" "$@"
}

# A bundle that would be too large comes compressed.
if [[ -f $here/programs.tar.gz && ! -f $here/.unpacked ]]; then
    tar -xzf "$here/programs.tar.gz" -C "$here" || die "cannot unpack the programs into $here"
    touch "$here/.unpacked"
fi

command=${1:-all}
shift
case $command in
all) need_gpu; each_harness direct; all_examples; summarize ;;
tests) need_gpu; each_harness direct "$@"; summarize ;;
examples) if (($# > 0)); then one_program "$@"; else need_gpu; all_examples; summarize; fi ;;
benches) one_program gtap-benches "$@" ;;
sanitize) need_gpu; sanitize "$@"; summarize ;;
help | -h | --help) usage ;;
*) usage >&2; die "there is no command '$command'" ;;
esac
