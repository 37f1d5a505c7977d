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
        # An executable for Linux needs a C library as new as that of the system that built it.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable build --release --locked
      - name: Check that the tag is the version, and that the tests can be read
        run: |
          test "$(target/release/kernlit --version)" = "kernlit ${GITHUB_REF_NAME#v}"
          target/release/kernlit check tests/cl
      - name: Run and record on PoCL
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq pocl-opencl-icd opencl-c-headers
          cd tests/application
          cc -pthread main.c -l:libOpenCL.so.1 -o app
          ../../target/release/kernlit record -o recorded -- ./app floats
          ../../target/release/kernlit run recorded --fail-on-skip
      - run: scripts/make-archive "target/release/kernlit${{ runner.os == 'Windows' && '.exe' || '' }}" archives
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: archives

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - run: sha256sum kernlit-* >SHA256SUMS
        working-directory: archives
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md archives/*
        env:
          GH_TOKEN: ${{ github.token }}
