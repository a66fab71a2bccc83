name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Each release of clang-format and clang-tidy has its own opinions: these are Debian 12's.
    container:
      image: debian:12
      options: --init
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
