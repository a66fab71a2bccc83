# shellcheck shell=bash
# ./dev package: the source tarball, and from it a Debian package and a krew plugin.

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

# krew_plugin TREE VERSION URL: packs the program that the Debian package holds.
krew_plugin() {
    local arch archive
    arch=$(dpkg --print-architecture)
    archive=rollscope-$2-linux-$arch.tar.gz
    tar -czf "$1/../$archive" --owner=0 --group=0 -C "$1" LICENSE -C debian/rollscope/usr/bin rollscope
    cp packaging/krew.yaml "$1/../rollscope.yaml"
    fill_in "$1/../rollscope.yaml" "VERSION=$2" "ARCH=$arch" "URI=${3%/}/$archive" \
        "SHA256=$(sha256sum <"$1/../$archive" | cut -d ' ' -f 1)" \
        "DEPENDS=$(dpkg-deb --field "$1"/../rollscope_*.deb Depends)"
}

# package [URL]: the URL is the folder in which the krew archive will be published.
package() {
    local out=build/packages maker version tree
    have program dpkg || die "this needs Debian or Ubuntu; for the tarball, run make dist in build/"
    maker=$(maintainer)
    need build test package
    configure_tree build ..
    quietly make -C build dist
    version=$(make -s -C build print-VERSION)
    tree=$out/rollscope-$version
    rm -rf "$out"
    mkdir -p "$out"
    mv "build/rollscope-$version.tar.gz" "$out/"
    tar -xzf "$tree.tar.gz" -C "$out"
    say "Building and checking the Debian package"
    debian_package "$tree" "$version" "$maker"
    krew_plugin "$tree" "$version" "${1:-file://$PWD/$out}"
    rm -rf "$tree"
    ls -1 "$out"/*
}
