# For a tag such as v0.2.0, drafts a release with the packages and the command line's binaries.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: ./dev test
      - run: ./dev package
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: packages

  binaries:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PROGRAM: regscope${{ matrix.suffix }}
      ARCHIVE: regscope-${{ github.ref_name }}-${{ matrix.name }}.tar.gz
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable && rustup default stable
      - run: cargo build --release --locked -p regscope-cli
      - run: target/release/regscope check web/examples/riscv-spill.mir
      - run: cp "target/release/$PROGRAM" . && tar -czf "$ARCHIVE" "$PROGRAM" LICENSE NOTICE
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: ${{ env.ARCHIVE }}

  release:
    needs: [packages, binaries]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: files
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" files/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
