# shellcheck shell=bash
# Installs what a command lacks: by apt where there is one, and otherwise says what to install.

# Debian's python3-* packages serve Debian's Python, which need not be the one on PATH.
if command -v apt-get >/dev/null; then
    PYTHON=${PYTHON:-/usr/bin/python3}
else
    PYTHON=${PYTHON:-python3}
fi

# The group that needs it, how to look for it, what to look for, and Debian's package.
REQUIREMENTS='
build   program cc              gcc
build   header  stdio.h         libc6-dev
build   program make            make
build   program autoconf        autoconf
build   program automake        automake
build   program pkg-config      pkg-config
build   library glib-2.0        libglib2.0-dev
build   curl    libcurl         libcurl4-openssl-dev
build   library json-c          libjson-c-dev
build   library yaml-0.1        libyaml-dev
build   library ncursesw        libncurses-dev
build   library openssl         libssl-dev
build   library zlib            zlib1g-dev
build   library sqlite3         libsqlite3-dev
build   library libwebsockets   libwebsockets-dev
lab     module  http.client     python3
lab     program openssl         openssl
lab     debian  ca-certificates ca-certificates
test    library cmocka          libcmocka-dev
test    module  pytest          python3-pytest
test    module  xdist           python3-pytest-xdist
test    program tmux            tmux
clang   program clang           clang
fuzzer  fuzzer  libFuzzer       libclang-rt-dev
lint    program clang-format    clang-format
lint    program clang-tidy      clang-tidy
lint    program shellcheck      shellcheck
lint    module  flake8          flake8
lint    module  mypy            mypy
package debian  build-essential build-essential
package program dh              debhelper
package program lintian         lintian
static  debian  ca-certificates ca-certificates
static  program dpkg-source     dpkg-dev
static  program cmake           cmake
static  program meson           meson
static  program ninja           ninja-build
static  program libtoolize      libtool
static  program tclsh           tcl
static  program tic             ncurses-bin
amd64   program x86_64-linux-gnu-gcc  gcc-x86-64-linux-gnu
arm64   program aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
qemu    program qemu-aarch64-static   qemu-user-static
picture program rsvg-convert    librsvg2-bin
picture debian  fonts-dejavu-core fonts-dejavu-core
'

have() {
    case $1 in
    program) command -v "$2" ;;
    header) echo "#include <$2>" | cc -E - ;;
    fuzzer) echo 'int LLVMFuzzerTestOneInput() { return 0; }' | clang -fsanitize=fuzzer -xc - -o /dev/null ;;
    library) pkg-config --exists "$2" ;;
    curl) curl-config --ssl-backends | grep OpenSSL ;;
    module) "$PYTHON" -c "import importlib.util as u; exit(not u.find_spec('$2'))" ;;
    debian) ! command -v dpkg-query || dpkg-query -Wf '${Status}' "$2" | grep 'ok installed' ;;
    esac >/dev/null 2>&1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        sudo "$@"
    fi
}

# need GROUP...
need() {
    local group kind name package names=() packages=()
    while read -r group kind name package; do
        if [[ -n $group && " $* " == *" $group "* ]] && ! have "$kind" "$name"; then
            names+=("$name ($kind)")
            packages+=("$package")
        fi
    done <<<"$REQUIREMENTS"
    ((${#packages[@]})) || return 0

    if ! have program apt-get; then
        printf '  %s\n' "${names[@]}" >&2
        die "install these and try again; docs/installing.md names their packages"
    fi
    say "Installing ${packages[*]}"
    ((EUID == 0)) || have program sudo || die "as root, run: apt-get install ${packages[*]}"
    as_root apt-get update -q >&2 || say "Going on with the package lists that there are"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-remove \
        --no-install-recommends "${packages[@]}" </dev/null >&2 || die "apt-get failed"
}

# provide [PROGRAM...]: links the control plane's programs, and those named, into build/tools/.
provide() {
    "$PYTHON" scripts/tools.py build/tools \
        etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm3 "$@"
}
