# shellcheck shell=bash
# ./dev run and ./dev lab.

# exec_python MODULE [ARG...]: runs a module of tests/ in the folder that ./dev was called from.
exec_python() {
    export PYTHONPATH=$PWD/tests
    cd "$CALLER" || exit
    exec "$PYTHON" -m "$@"
}

# Whether the arguments ask for a cluster while nothing says where one is.
wants_playground() {
    local argument
    [[ -z ${KUBECONFIG:-}${KUBERNETES_SERVICE_HOST:-} && ! -e ~/.kube/config ]] || return 1
    for argument; do
        case $argument in
        --kubeconfig* | --server* | -s | --from*) return 1 ;;
        demo | replay | completion | help | --help | -h | --version) return 1 ;;
        esac
    done
}

run() {
    local program=$PWD/build/rollscope
    build >&2
    if wants_playground "$@"; then
        say "There is no kubeconfig, so this will be a throwaway cluster on this machine"
        if (need lab) && provide; then
            exec_python lab playground -- "$program" "$@"
        fi
        (($# == 0)) || die "no control plane could be had; try ./dev run demo"
        say "No control plane could be had, so this will be a recording of one"
        set -- demo
    fi
    cd "$CALLER" || exit
    exec "$program" "$@"
}

lab() {
    need lab
    provide
    exec_python lab "$@"
}
