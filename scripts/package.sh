#!/usr/bin/env bash
# Builds lair as users get it, for this platform, and puts into DIR a wheel, an npm package, an archive, the install
# script and their checksums. It publishes nothing.
#
#   scripts/package.sh DIR
#
# It needs Rust, Python and npm, and installs maturin and zig from PyPI.
set -euo pipefail
[ $# = 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
mkdir -p "${CARGO_TARGET_DIR:=target}"
target=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR=$target
platform=$(rustc --print host-tuple)
version=$(cargo pkgid --locked lair)
version=${version##*[#@]}
binary=$target/$platform/dist/lair
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

wheel() {
  local options=(--target "$platform" --out "$out")
  python3 -m venv "$target/packaging"
  "$target/packaging/bin/pip" install --quiet maturin==1.17.3 ziglang==0.15.2
  # zig links against glibc 2.28 whichever this machine has, and maturin then checks that nothing newer is needed.
  [[ $platform != *linux* ]] || options+=(--zig --compatibility manylinux_2_28)
  (cd crates/lair && PATH=$target/packaging/bin:$PATH maturin build "${options[@]}")
}

# The command is the binary itself, so that no start of Node delays it.
npm_package() {
  mkdir "$scratch/npm"
  cp "$binary" LICENSE README.md "$scratch/npm"
  (
    cd "$scratch/npm"
    echo '{"name": "lair-agent", "license": "MIT", "bin": {"lair": "lair"}}' >package.json
    npm pkg set version="$version" description="A self-hosted AI agent runtime" \
      "os[]=$(node -p process.platform)" "cpu[]=$(node -p process.arch)"
    [[ $platform != *linux* ]] || npm pkg set 'libc[]=glibc'
    mv "$(npm pack --silent)" "$out/lair-agent-$platform.tgz"
  )
}

archive() {
  mkdir "$scratch/lair-$platform"
  cp -R "$binary" CHANGELOG.md LICENSE README.md deploy docs "$scratch/lair-$platform"
  tar -czf "$out/lair-$platform.tar.gz" -C "$scratch" "lair-$platform"
}

wheel
npm_package
archive
cp scripts/install.sh "$out"
(cd "$out" && shasum -a 256 install.sh lair-*.tar.gz lair-agent-*.tgz lair_agent-*.whl | tee SHA256SUMS)
