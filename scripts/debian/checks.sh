#!/usr/bin/env bash
# Runs as root in the machine that check-debian.sh boots, in the checkout's folder.
# Arguments: the paths of the built programs, as one; the checks to run, if not all.
set -uo pipefail
read -ra programs <<<"$1"
shift
[ $# != 0 ] || set -- podman service sandbox

program() { printf '%s\n' "${programs[@]}" | grep -m 1 "/$1\$"; }

# As after a login, so that the user has a session and a control group.
as_user() { systemd-run --quiet --wait --pipe --same-dir --uid=tester --property=PAMName=login "$@" </dev/null 2>&1 | cat; }

podman() {
  mkdir -p /image/{bin,tmp}
  cp /bin/busybox /image/bin
  # The test watches a lock, and busybox has no flock.
  ldd /usr/bin/flock | grep -o '/[^ ]*' | xargs cp --parents --target-directory /image /usr/bin/flock
  chroot /image /bin/busybox --install -s /bin
  as_user sh -c 'podman --version && tar -c -C /image . | podman import --quiet - small' &&
    as_user env LAIR_TEST_IMAGE=small "$(program 'cli-.*')" --ignored a_real_engine
}

# These are the steps of docs/install.md.
service() {
  install "$(program lair)" /usr/local/bin/
  useradd --system --create-home --home-dir /var/lib/lair lair
  install -m 600 /dev/null /etc/lair.env
  install -m 644 deploy/lair.service /etc/systemd/system/
  scripts/check-service.py
}

sandbox() {
  # docs/sandbox.md lists these gaps of an older Landlock. The last two need cargo, and root.
  local skipped=(
    confined::landlock:: scoped::landlock:: landlock::commands_reach_their_own_unix_sockets
    a_real_toolchain so_it_is_in_a_system_folder
  )
  as_user "$(program 'sandbox-.*')" --include-ignored "${skipped[@]/#/--skip=}"
}

useradd --create-home tester
chmod a+rx /root
install -d -o tester "$(dirname "$(program lair)")/../tmp"
echo "Linux $(uname -r), systemd $(systemctl show --property=Version --value)"
failed=()
for check in "$@"; do
  printf '\n== %s\n' "$check"
  "$check" || failed+=("$check")
done
if [ ${#failed[@]} = 0 ]; then echo "All checks passed."; else echo "FAILED: ${failed[*]}"; fi
