# A tag such as v0.2.0 builds an archive for each system, and makes a draft release of them.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-26, macos-26-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    # An executable for Linux needs a C library as new as that of the system that built it. This one has glibc 2.35.
    container: ${{ startsWith(matrix.runner, 'ubuntu') && 'ubuntu:22.04' || '' }}
    steps:
      - name: Give the container its tools, rustup and PoCL
        if: runner.os == 'Linux'
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update -qq
          apt-get install -y -qq build-essential ca-certificates curl git pocl-opencl-icd opencl-c-headers
          curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain stable
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable build --release --locked
      - name: Check that the tag is the version, and that the tests can be read
        run: |
          test "$(target/release/kernlit --version)" = "kernlit ${GITHUB_REF_NAME#v}"
          target/release/kernlit check tests/cl
      - name: Run and record on PoCL
        if: runner.os == 'Linux'
        run: |
          cd tests/application
          cc -pthread main.c -l:libOpenCL.so.1 -o app
          ../../target/release/kernlit record -o recorded -- ./app floats
          ../../target/release/kernlit run recorded --fail-on-skip
      - run: scripts/make-archive "target/release/kernlit${{ runner.os == 'Windows' && '.exe' || '' }}" archives
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: archives

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: archives
          merge-multiple: true
      - run: sha256sum kernlit-* >SHA256SUMS
        working-directory: archives
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md archives/*
        env:
          GH_TOKEN: ${{ github.token }}
