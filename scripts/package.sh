# shellcheck shell=bash
# ./dev package: a source tarball, a Debian package, a Homebrew formula, static binaries and a krew plugin.

PACKAGES=build/packages

maintainer() {
    local name email
    name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || true)}
    email=${DEBEMAIL:-$(git config user.email 2>/dev/null || true)}
    [[ -n $name && -n $email ]] || die "a package names its maker: set DEBFULLNAME and DEBEMAIL"
    echo "$name <$email>"
}

# fill_in FILE NAME=VALUE...: replaces each @NAME@.
fill_in() {
    local file=$1 text setting
    shift
    text=$(<"$file")
    for setting; do
        text=${text//"@${setting%%=*}@"/"${setting#*=}"}
    done
    printf '%s\n' "$text" >"$file"
}

# debian_package TREE VERSION MAINTAINER
debian_package() {
    cp -R "$1/packaging/debian" "$1/"
    fill_in "$1/debian/control" "MAINTAINER=$3"
    fill_in "$1/debian/changelog" "MAINTAINER=$3" "VERSION=$2" "DATE=$(date -R)"
    (cd "$1" && quietly dpkg-buildpackage --build=binary --no-sign)
    lintian --allow-root --fail-on error,warning "$1"/../rollscope_*.deb
}

checksum() {
    sha256sum <"$1" | cut -d ' ' -f 1
}

# krew_plugin VERSION URL: packs each static binary, and writes the manifest.
krew_plugin() {
    local arch archive
    cp packaging/krew.yaml "$PACKAGES/rollscope.yaml"
    for arch in "${STATIC_ARCHES[@]}"; do
        archive=$PACKAGES/rollscope-$1-linux-$arch.tar.gz
        tar -czf "$archive" --owner=0 --group=0 --transform "s/-linux-$arch//" LICENSE \
            -C "$PACKAGES" LICENSES.txt "rollscope-linux-$arch"
        fill_in "$PACKAGES/rollscope.yaml" "VERSION=$1" "URL=$2" "SHA256_$arch=$(checksum "$archive")"
    done
}

# homebrew_formula VERSION URL
homebrew_formula() {
    cp packaging/homebrew.rb "$PACKAGES/rollscope.rb"
    fill_in "$PACKAGES/rollscope.rb" "VERSION=$1" "URL=$2" \
        "SHA256=$(checksum "$PACKAGES/rollscope-$1.tar.gz")"
}

# The LGPL asks that GLib's source is offered with a binary that contains it.
glib_source() {
    local name
    name=$(basename "$STATIC_CACHE"/amd64/licenses/glib2.0_*)
    (cd "$STATIC_CACHE/downloads" && tar -c --owner=0 --group=0 "$name".* "${name%-*}".orig*) \
        >"$PACKAGES/glib-source.tar"
}

# package [URL]: the URL is the folder in which the files will be published.
package() {
    local url=${1:-file://$PWD/$PACKAGES} maker version tree sums
    have program dpkg || die "this needs Debian or Ubuntu; for the tarball, run make dist in build/"
    maker=$(maintainer)
    need build test package
    configure_tree build ..
    quietly make -C build dist
    version=$(make -s -C build print-VERSION)
    tree=$PACKAGES/rollscope-$version
    rm -rf "$PACKAGES"
    mkdir -p "$PACKAGES"
    mv "build/rollscope-$version.tar.gz" "$PACKAGES/"
    homebrew_formula "$version" "${url%/}"
    if is_debian_12; then
        static "${STATIC_ARCHES[@]}" >/dev/null
        glib_source
        krew_plugin "$version" "${url%/}"
    else
        say "Leaving out the static binaries and the krew plugin, which are built on Debian 12"
    fi
    say "Building and checking the Debian package"
    tar -xzf "$tree.tar.gz" -C "$PACKAGES"
    debian_package "$tree" "$version" "$maker"
    rm -rf "$tree"
    sums=$(cd "$PACKAGES" && sha256sum -- *)
    echo "$sums" >"$PACKAGES/SHA256SUMS"
    ls -1 "$PACKAGES"/*
}
