# shellcheck shell=bash
# ./dev lint: format, static analysis and layering.

# Without git's help, so that it works in a tarball too.
source_files() {
    find dev .ci app kubeclient model packaging scripts tests tui util -type f \
        -not -path '*/__pycache__/*' 2>/dev/null | sort || true
}

# of_language EXTENSIONS INTERPRETERS FILE...: the files with such a name or first line.
of_language() {
    local extensions=$1 interpreters=$2 file
    shift 2
    for file; do
        if [[ $file =~ \.($extensions)$ ]] ||
            [[ -x $file && $(head -n 1 "$file") =~ ^#!.*[/\ ]($interpreters)$ ]]; then
            echo "$file"
        fi
    done
}

tidy() {
    local flags
    make_checked -s embedded/themes.inc embedded/demo.inc
    read -ra flags <<<"$(make_checked -s print-AM_CPPFLAGS)"
    # The analyzer's default depth is too slow to run on every change.
    printf '%s\n' "$@" | xargs -P "$JOBS" -I{} clang-tidy --quiet {} -- -std=gnu11 -I. \
        -Ibuild/check "${flags[@]}" -fno-caret-diagnostics \
        -Xclang -analyzer-config -Xclang max-nodes=6000
}

# A file that no local.mk names is missing from the tarball, or is a test that never runs.
listed() {
    local file failed=0
    for file; do
        case $file in
        tests/unit/test_*.c) file=${file%.c} ;;
        tests/*) continue ;;
        esac
        if ! grep -qwF "$file" Makefile.am "${file%%/*}/local.mk"; then
            echo "${file%%/*}/local.mk does not name $file" >&2
            failed=1
        fi
    done
    return $failed
}

# check NAME COMMAND FILE...: runs the command unless there are no files, and notes a failure.
check() {
    local name=$1 command
    read -ra command <<<"$2"
    shift 2
    (($#)) || return 0
    say "$name"
    "${command[@]}" "$@" || LINT_FAILURES+=("$name")
}

lint() {
    local files=("$@") c units modules typed helpers shell
    need build test lint
    (($#)) || mapfile -t files < <(source_files)
    mapfile -t c < <(of_language 'c|h' none "${files[@]}")
    mapfile -t units < <(of_language c none "${files[@]}")
    mapfile -t modules < <(of_language py python3 "${files[@]}")
    mapfile -t typed < <(of_language py python3 "${files[@]}" | grep -v '^tests/')
    mapfile -t helpers < <(of_language py python3 "${files[@]}" | grep -E '^tests/(bench|lab)/')
    mapfile -t shell < <(of_language sh 'sh|bash' "${files[@]}")

    LINT_FAILURES=()
    check layers "$PYTHON scripts/layers.py" "${c[@]}"
    check local.mk listed "${c[@]}"
    check clang-format 'clang-format --dry-run --Werror' "${c[@]}"
    check flake8 "$PYTHON -m flake8" "${modules[@]}"
    check mypy "$PYTHON -m mypy" "${typed[@]}"
    # No test runs the benchmark, so this is what notices when the lab changes under it.
    MYPYPATH=tests:scripts check 'mypy of the lab' "$PYTHON -m mypy --no-warn-return-any" "${helpers[@]}"
    check shellcheck 'shellcheck --external-sources' "${shell[@]}"
    check clang-tidy tidy "${units[@]}"
    ((${#LINT_FAILURES[@]} == 0)) || die "these checks failed: ${LINT_FAILURES[*]}"
}
