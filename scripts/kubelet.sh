# shellcheck shell=bash
# ./dev kubelet: a real kubelet in a QEMU guest. It takes too long for CI, which replays its captures.

REQUIREMENTS+='
guest   program qemu-system-x86_64 qemu-system-x86
guest   debian  kmod            kmod
guest   debian  e2fsprogs       e2fsprogs
'

kubelet_lab() {
    need guest
    if [[ ${1:-} == check ]]; then
        need test
        [[ -n ${ROLLSCOPE_TEST_PROGRAM:-} ]] || build
    fi
    ROLLSCOPE_TEST_PROGRAM=${ROLLSCOPE_TEST_PROGRAM:-$PWD/build/rollscope} in_lab lab.real "$@"
}
