#!/usr/bin/env bash
# Runs the MCP conformance suite's client scenarios against lair, and prints a line for each.
# It needs Node 22, npm and curl. Everything that the suite serves is on loopback.
#
#   scripts/mcp-conformance.sh LAIR [SCENARIO]...
set -euo pipefail

suite_version=0.1.16

# The suite starts this with its server's URL. It does what a user would, with curl as the browser.
be_client() {
  local url=$1 scopes=() output
  mkdir -p "$SCRATCH/home" && cd "$SCRATCH/home"
  printf '#!/bin/sh\nexec curl --silent --location "$@"\n' >browser && chmod +x browser
  node - "$url" >config.toml <<'JS'
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const isMachine = process.env.MCP_CONFORMANCE_SCENARIO.includes("client-credentials");
const entry = {
  "url": process.argv[2],
  "oauth.client_id": context.client_id,
  "oauth.client_secret": context.client_secret,
  "oauth.client_metadata_url": "https://conformance-test.local/client-metadata.json",
  "oauth.grant": isMachine ? "client_credentials" : undefined,
};
console.log("[mcp_servers.it]");
for (const [key, value] of Object.entries(entry)) if (value) console.log(`${key} = ${JSON.stringify(value)}`);
JS
  lair() { env -i PATH="$PATH" HOME="$PWD" LAIR_HOME="$PWD" BROWSER="$PWD/browser" "$LAIR" mcp "$@"; }
  use() {
    local tools tool
    tools=$(lair tools it) || return
    tool=$(awk 'NR == 2 { print $1 }' <<<"$tools")
    [ -z "$tool" ] || lair call it "$tool" a=2 b=3
  }
  for _ in 1 2 3; do
    output=$(use 2>&1) && return
    echo "$output" >&2
    [[ $output == *"lair mcp login"* ]] || return 1
    read -ra scopes <<<"$(grep -o -- '--scope [^ `]*' <<<"$output" | tr '\n' ' ')"
    lair login it --store file "${scopes[@]}"
  done
  return 1
}

if [ "${1:-}" = --client ]; then
  be_client "$2"
  exit
elif [ $# -lt 1 ] || [ ! -x "$1" ]; then
  echo "usage: $0 LAIR [SCENARIO]..." >&2
  exit 2
fi

LAIR=$(realpath "$1") SCRATCH=$(mktemp -d)
export LAIR SCRATCH
trap 'rm -rf "$SCRATCH"' EXIT
shift
npm install --silent --no-audit --ignore-scripts --prefix "$SCRATCH" "@modelcontextprotocol/conformance@$suite_version"
suite=$SCRATCH/node_modules/.bin/conformance
scenarios=("$@")
[ $# -gt 0 ] || mapfile -t scenarios < <("$suite" list --client | awk '$1 == "-" { print $2 }')

passed=0
for scenario in "${scenarios[@]}"; do
  rm -rf "${SCRATCH:?}/home"
  if "$suite" client --command "$(realpath "$0") --client" --scenario "$scenario" >"$SCRATCH/log" 2>&1; then
    echo "pass $scenario"
    passed=$((passed + 1))
  else
    echo "FAIL $scenario"
    [ $# -eq 0 ] || cat "$SCRATCH/log"
  fi
done
echo "$passed of ${#scenarios[@]} passed"
[ "$passed" -eq "${#scenarios[@]}" ]
