apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollscope
spec:
  version: v@VERSION@
  shortDescription: Watch, explain and undo rollouts
  description: |
    A terminal dashboard that shows whether a workload is really serving, who
    restarted it and why, and how to go back safely. It installs nothing in
    the cluster.
  caveats: |
    This build uses the system's libraries. On Debian and Ubuntu they are:
    @DEPENDS@
  platforms:
    - selector:
        matchLabels: {os: linux, arch: @ARCH@}
      uri: @URI@
      sha256: "@SHA256@"
      bin: rollscope
