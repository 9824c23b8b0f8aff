#!/bin/sh
# Installs the `lair` command from a release's archive, once that matches its checksum.
#
#   sh install.sh [RELEASE]
#
# RELEASE is the URL or folder that has the archive and SHA256SUMS; the default is this script's folder. The command
# goes into LAIR_INSTALL_DIR, or else ~/.local/bin.
set -eu

fail() {
  echo "lair is not installed: $*" >&2
  exit 1
}

platform() {
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no build for $(uname -m)" ;;
  esac
  case $(uname -s) in
    Linux) echo "$processor-unknown-linux-gnu" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    *) fail "there is no build for $(uname -s). On Windows, run this in WSL2" ;;
  esac
}

fetch() {
  case $release in
    http://* | https://*) curl --fail --silent --show-error --location --output "$scratch/$1" "$release/$1" ;;
    *) cp "$release/$1" "$scratch/$1" ;;
  esac || fail "cannot get $release/$1"
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Nothing runs before the last line, so a download of this script that is cut short does no harm.
main() {
  release=${1:-$(dirname "$0")}
  release=${release%/}
  folder=${LAIR_INSTALL_DIR:-$HOME/.local/bin}
  name=lair-$(platform)
  mkdir -p "$folder" || fail "cannot create $folder. Set LAIR_INSTALL_DIR"
  # On the same file system, the new command replaces the old in one step, even while that runs.
  scratch=$(mktemp -d "$folder/.lair.XXXXXX") || fail "cannot write to $folder. Set LAIR_INSTALL_DIR"
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP INT TERM

  fetch SHA256SUMS
  fetch "$name.tar.gz"
  grep -qF "$(checksum <"$scratch/$name.tar.gz")  $name.tar.gz" "$scratch/SHA256SUMS" ||
    fail "$name.tar.gz does not match its checksum in SHA256SUMS. Download it again"
  tar -xzof "$scratch/$name.tar.gz" -C "$scratch" "$name/lair"
  version=$("$scratch/$name/lair" --version) || fail "it does not start here. On Linux it needs glibc 2.28 or later"
  mv -f "$scratch/$name/lair" "$folder/lair"

  echo "Installed $version in $folder."
  case :$PATH: in
    *:"$folder":*) ;;
    *) echo "Add that folder to your PATH." ;;
  esac
}

main "$@"
