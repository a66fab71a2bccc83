# shellcheck shell=bash
# The two build trees: build/ is what users run, build/check/ is what the tests run.

JOBS=$(getconf _NPROCESSORS_ONLN)

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure_tree FOLDER PATH_TO_ROOT [OPTION...]. Later on, make reconfigures by itself.
configure_tree() {
    local folder=$1 root=$2
    shift 2
    [[ -x configure && -f Makefile.in ]] || quietly autoreconf --install
    [[ -f $folder/Makefile ]] && return
    say "Configuring $folder/"
    if [[ ${CCACHE:-} != no ]] && command -v ccache >/dev/null; then
        set -- "$@" "CC=ccache ${CC:-cc}"
    fi
    mkdir -p "$folder"
    (cd "$folder" && quietly "$root/configure" "$@")
}

make_checked() {
    configure_tree build/check ../.. --enable-sanitizers --enable-werror CFLAGS='-Og -g1'
    make -C build/check --no-print-directory -j"$JOBS" "$@"
}

build() {
    need build
    configure_tree build ..
    make -C build --no-print-directory -j"$JOBS"
}
