#!/usr/bin/env bash
# Runs what `cargo xtask bundle` built. Needs an NVIDIA driver, and no Rust.
set -uo pipefail
shopt -s nullglob

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
passed=0
failed=()

usage() {
    cat <<'END'
Usage: ./run.sh [COMMAND]          The tests, examples, generated programs and wheel, if no command is given

  tests [PATTERN] [FLAG...]        The GPU tests; the suite also with profiling. PATTERN is a regular
                                   expression on BUILD/HARNESS::TEST; FLAGs go to the harness
  examples                         Every example at a small size, on the GPU
  examples NAME [ARG...]           One example; with --profile, its profiling build
  generated [ARG...]               The generated programs, on the GPU; --help lists the ARGs
  python                           The wheel's tests, and what its PyTorch operator adds to a kernel's
                                   time. python3 needs PyTorch, CuPy, JAX and NumPy
  benches [ARG...]                 The benchmarks
  sanitize [TOOL] [PATTERN] [FLAG...]
                                   The tests under compute-sanitizer's memcheck, racecheck and
                                   synccheck, or one of them, at small sizes

Each program is stopped after GTAP_TIMEOUT seconds (default 300). A test finds the examples of its
own build in GTAP_BIN_DIR. GTAP_TEST_SHARED_BYTES=65536 holds the suite to a smaller GPU's shared
memory. The sanitizers check a module a core at once. Their default PATTERN is the suite's tests of
device code; only memcheck runs those with "fault" in their path.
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

# each_harness RUNNER DEFAULT [PATTERN] [FLAG...]: calls RUNNER for each harness with matching GPU
# tests, with the FLAGs, and with $harness, $label and $names set.
each_harness() {
    local runner=$1 pattern=$2 harness build label list line names
    shift 2
    [[ $# -gt 0 && $1 != -* ]] && pattern=$1 && shift
    for harness in "$here"/{plain,profiling}/tests/*; do
        build=${harness%/tests/*}
        label=${build##*/}/${harness##*/}
        list=$(limited "$harness" --list --ignored gpu) || die "$label does not start"
        names=()
        while read -r line; do
            [[ $line == *': test' && $label::${line%: test} =~ $pattern ]] && names+=("${line%: test}")
        done <<<"$list"
        ((${#names[@]} == 0)) || GTAP_BIN_DIR=$build/bin "$runner" "$@"
    done
}

direct() {
    attempt "$label" limited "$harness" --ignored --test-threads 1 --exact "${names[@]}" "$@"
}

# sanitized TOOL LOG TEST-OR-FLAG...: leaves LOG, and LOG.passed if the tests pass and the tool is silent.
sanitized() {
    local tool=$1 log=$2
    shift 2
    GTAP_TEST_SMALL=1 limited compute-sanitizer --error-exitcode 1 --tool "$tool" --print-limit 10 \
        --show-backtrace device --report-api-errors no \
        "$harness" --ignored --test-threads 1 --exact "$@" >"$log" 2>&1 || return
    # Racecheck's warnings leave the exit status alone.
    grep -Eq 'RACECHECK SUMMARY: .* [1-9][0-9]* warning' "$log" || touch "$log.passed"
}

# Starts each of $tools on each module of $names. Most of a sanitizer's time is the host's.
start_sanitizers() {
    local tool module name chosen
    for tool in "${tools[@]}"; do
        for module in $(printf '%s\n' "${names[@]%%::*}" | sort -u); do
            chosen=()
            for name in "${names[@]}"; do
                # A thread that faults tells its block at once, with no barrier, and leaves.
                [[ $tool != memcheck && ${name//default/} == *fault* ]] && continue
                [[ ${name%%::*} == "$module" ]] && chosen+=("$name")
            done
            ((${#chosen[@]} > 0)) || continue
            while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n; done
            sanitized "$tool" "$logs/$tool ${label/\// } $module.log" "${chosen[@]}" "$@" &
        done
    done
}

show_log() {
    cat "$1" && [[ -f $1.passed ]]
}

sanitize() {
    local tools=(racecheck memcheck synccheck) logs log
    local modules='collectives|data|faults|fib|loops|macros|memory|parting|searches|stopping|tree|waits|walks'
    local pattern="^plain/gtap-suite.*::($modules)::|^profiling/gtap-suite.*::gpu::(intervals|a_full_buffer|named)"
    [[ ${1:-} =~ ^(memcheck|racecheck|synccheck)$ ]] && tools=("$1") && shift
    PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
    command -v compute-sanitizer >/dev/null ||
        die "compute-sanitizer is not on PATH; it comes with the CUDA toolkit"
    logs=$(mktemp -d) || die "cannot make a folder for the logs"
    each_harness start_sanitizers "$pattern" "$@"
    wait
    for log in "$logs"/*.log; do attempt "$(basename "$log" .log)" show_log "$log"; done
    rm -r "$logs"
}

small_arguments() {
    case $1 in
    fib) echo 30 ;;
    nqueens | tree) echo 12 ;;
    cilksort | mergesort) echo 1000000 ;;
    uts) echo T1 ;;
    flowshop) echo ta014 ;;
    dualtree | kdtree) echo 100000 ;;
    slowdown) echo divergent --items 100000 ;;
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

all_generated() {
    local runner=$here/plain/bin/gtap-generated
    [[ ! -x $runner ]] || attempt generated limited "$runner"
}

# with_wheel BUILD ARG...: runs Python among the tests of that build's wheel, where a skip is a failure.
with_wheel() (
    cd "$here/$1/python" && python3 -m zipfile -e ./*.whl site || exit
    [[ $1 == profiling ]] && export GTAP_TEST_PROFILING=1
    shift
    PYTHONPATH=$PWD/site${PYTHONPATH:+:$PYTHONPATH} GTAP_TEST_ALL=1 limited python3 -u "$@"
)

all_python() {
    local build
    for build in plain profiling; do
        [[ ! -d $here/$build/python ]] || attempt "$build/python" with_wheel $build -m unittest --verbose
    done
    [[ ! -d $here/plain/python ]] || attempt "the operator's overhead" with_wheel plain overhead.py
}

one_program() {
    local name=$1 build=plain arg
    shift
    for arg in "$@"; do [[ $arg == --profile || $arg == --profile=* ]] && build=profiling; done
    [[ -x $here/$build/bin/$name ]] || die "this bundle has no $build build of $name"
    limited "$here/$build/bin/$name" "$@"
}

# A bundle that would be too large comes compressed.
if [[ -f $here/programs.tar && ! -f $here/.unpacked ]]; then
    tar -xf "$here/programs.tar" -C "$here" || die "cannot unpack the programs into $here"
    touch "$here/.unpacked"
fi

command=${1:-all}
shift
case $command in
all) need_gpu; each_harness direct ''; all_examples; all_generated; all_python; summarize ;;
tests) need_gpu; each_harness direct '' "$@"; summarize ;;
examples) if (($# > 0)); then one_program "$@"; else need_gpu; all_examples; summarize; fi ;;
generated) (($# > 0)) || need_gpu; one_program gtap-generated "$@" ;;
python) need_gpu; all_python; summarize ;;
benches) one_program gtap-benches "$@" ;;
sanitize) need_gpu; sanitize "$@"; summarize ;;
help | -h | --help) usage ;;
*) usage >&2; die "there is no command '$command'" ;;
esac
