# A tag such as v0.1.0 drafts a release with a binary for each platform. Started by hand, it only builds and tries them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # A binary needs a glibc as new as the one that built it, and Debian 12's is older than the runners'.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          package=$(cargo pkgid --locked lair)
          test "v${package##*[#@]}" = "$GITHUB_REF_NAME"

      - name: Build
        run: cargo build --profile dist --locked --target "$PLATFORM"

      - name: Run a task and serve the UI
        run: scripts/check-binary.py "target/$PLATFORM/dist/lair"

      - name: Pack
        run: |
          mkdir "lair-$PLATFORM"
          cp -R "target/$PLATFORM/dist/lair" LICENSE README.md deploy docs "lair-$PLATFORM"
          tar -czf "lair-$PLATFORM.tar.gz" "lair-$PLATFORM"

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: lair-*.tar.gz
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum lair-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes lair-*.tar.gz SHA256SUMS
