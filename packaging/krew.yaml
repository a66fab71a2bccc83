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
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: @URL@/rollscope-@VERSION@-linux-amd64.tar.gz
      sha256: "@SHA256_amd64@"
      bin: rollscope
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: @URL@/rollscope-@VERSION@-linux-arm64.tar.gz
      sha256: "@SHA256_arm64@"
      bin: rollscope
