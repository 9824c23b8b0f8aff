#!/usr/bin/env bash
# Installs the commit at HEAD as a user would, with no Node on the PATH, and tries each binary with
# check-binary.py. `git` installs from this repository's URL, and `package` from the output of `cargo package`.
#
#   scripts/check-install.sh [--debug] [git] [package]
#
# --debug builds in the dev profile. Both installs build in CARGO_TARGET_DIR (default: target), so they compile
# only lair's own crates if that holds a build with the same profile and RUSTFLAGS. That build loses them.
# It needs Python 3.11 and the crates.io index.
set -euo pipefail

profile=release ways=()
for argument in "$@"; do
  case $argument in
    --debug) profile=dev ;;
    git | package) ways+=("$argument") ;;
    *) echo "usage: $0 [--debug] [git] [package]" >&2; exit 2 ;;
  esac
done
[ ${#ways[@]} -gt 0 ] || ways=(git package)

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
commit=$(git -C "$repository" rev-parse HEAD)
target=${CARGO_TARGET_DIR:-$repository/target}
[[ $target == /* ]] || target=$PWD/$target
git -C "$repository" diff --quiet HEAD || echo "Uncommitted changes are not part of this check." >&2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet --no-checkout "$repository" source
git -C source checkout --quiet --detach "$commit"

# Node often shares a folder with the C compiler, so the new PATH has a link to every other program.
hide_node() {
  local folders folder
  mkdir programs
  IFS=: read -ra folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    # A name that is taken belongs to an earlier folder, which wins as it did on the PATH.
    [[ $folder != /* ]] || ln -s "$folder"/* programs 2>/dev/null || true
  done
  rm -f programs/{node,nodejs,npm,npx,corepack}
  export PATH=$scratch/programs
}

# install_into ROOT SOURCE...
install_into() {
  cargo install --locked --profile "$profile" --target-dir "$target" --root "$@"
}

# Cargo would take a checkout's build for that of the commit, and the other way round.
forget_own_crates() {
  (cd source && cargo clean --quiet --workspace --profile "$profile" --target-dir "$target")
}

from_git() {
  local status=0
  forget_own_crates
  install_into "$1" --git "file://$repository" --rev "$commit" lair || status=$?
  forget_own_crates
  return "$status"
}

from_package() {
  local crate name patches=()
  (cd source && cargo package --quiet --workspace --locked --no-verify --target-dir "$scratch" \
    --exclude lair-bench --exclude lair-testkit)

  # The unpacked crates stand in for the registry that they would be published to.
  mkdir crates
  for crate in package/*.crate; do
    name=$(basename "$crate" .crate)
    name=${name%-[0-9]*.*.*}
    mkdir "crates/$name"
    # With the archive's fixed dates, cargo could take an earlier run's build for this one's.
    tar -xzmf "$crate" -C "crates/$name" --strip-components 1
    [ -s "crates/$name/LICENSE" ] || { echo "$name has no LICENSE" >&2; exit 1; }
    [ "$name" = lair ] || patches+=(--config "patch.crates-io.$name.path='$scratch/crates/$name'")
  done

  # A package does not carry its workspace's profiles.
  awk '/^\[/ { is_profile = /^\[profile\./ } is_profile' source/Cargo.toml >profiles.toml
  install_into "$1" --path crates/lair --config "$scratch/profiles.toml" "${patches[@]}"
  rm -rf crates
}

hide_node
for way in "${ways[@]}"; do
  printf '\n== From %s\n' "$way"
  "from_$way" "$scratch/from-$way"
  source/scripts/check-binary.py "$scratch/from-$way/bin/lair"
done
