#!/usr/bin/env bash
# Installs each package that package.sh has put into DIR, in a scratch home and with no Rust on the PATH, and tries it
# with check-binary.py.
#
#   scripts/check-packages.sh DIR
set -euo pipefail
[ $# = 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
packages=$(cd "$1" && pwd)
scripts=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv pip
mkdir programs
ln -s "$(command -v node)" "$(command -v npm)" programs
as_user() { env -i HOME="$scratch" PATH="$scratch/programs:/usr/bin:/bin" "$@"; }

as_user pip/bin/pip install --quiet --no-index "$packages"/lair_agent-*.whl
as_user npm install --global --offline --silent --prefix npm "$packages"/lair-agent-*.tgz
as_user sh "$packages/install.sh"
for folder in pip npm .local; do "$scripts/check-binary.py" "$scratch/$folder/bin/lair"; done

cp -R "$packages" damaged
for archive in damaged/lair-*.tar.gz; do echo >>"$archive"; done
if as_user sh damaged/install.sh 2>complaint || ! grep -q checksum complaint; then
  echo "FAILED: a damaged archive is not refused" >&2
  exit 1
fi
as_user .local/bin/lair --version >/dev/null
echo "ok: a damaged archive is refused, and the installed command stays"
