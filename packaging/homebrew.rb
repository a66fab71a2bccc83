class Rollscope < Formula
  desc "Terminal dashboard for Kubernetes rollouts"
  homepage "@URL@"
  url "@URL@/rollscope-@VERSION@.tar.gz"
  sha256 "@SHA256@"
  license "Apache-2.0"

  # The Makefile needs a newer make than macOS has.
  depends_on "make" => :build
  depends_on "pkgconf" => :build
  # rollscope needs a libcurl on OpenSSL, and a newer ncurses than macOS has.
  depends_on "curl"
  depends_on "glib"
  depends_on "json-c"
  depends_on "libwebsockets"
  depends_on "libyaml"
  depends_on "ncurses"
  depends_on "openssl@3"
  depends_on "sqlite"

  uses_from_macos "zlib"

  def install
    system "./configure", "--disable-silent-rules", *std_configure_args
    system "gmake", "install"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/rollscope --version")
  end
end
