#!/usr/bin/env bash
# Measures the packaged binary beside Codex, pi, git and ripgrep, and prints the table of docs/performance.md.
# Usage: scripts/bench.sh [peers] [cost] [scale] [proof] [load] [team] | cluster
# Needs Linux, Node 22.19 or later, Python, bubblewrap, ripgrep and iproute2. `cluster` needs `temporal`, and a build
# with that feature, so it runs only by name. Exits 1 if a target is missed.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
peers=$target/peers

if [ "${1:-}" = cluster ]; then
  cargo build --release --locked -p lair --features cluster
  install -D "$target/release/lair" "$target/installed/lair"
else
  # An installed copy, as the peers are. How a file got into the page cache moves its resident size by a few MiB.
  scripts/package.sh "$target/packages" >&2
  LAIR_INSTALL_DIR=$target/installed sh "$target/packages/install.sh" >&2
fi
cargo build --release --locked -p lair-bench
[ -d "$peers/node_modules" ] ||
  npm install --prefix "$peers" @openai/codex@0.177.3 @earendil-works/pi-coding-agent@1.10.0 >&2

# The load part holds two connections for each of its sessions.
ulimit -n "$(ulimit -Hn)"

# In a network of their own, with only loopback, the peers can reach nothing but the scripted model.
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
  "$target/release/lair-bench" "$target/installed/lair" "$peers/node_modules/.bin" "$target/tmp" "$@"
