#!/usr/bin/env bash
# Boots Debian 12 under qemu, with its own kernel and no network, and runs debian/checks.sh in it: lair on real Podman,
# the service under systemd, and the sandbox's tests.
#
#   scripts/check-debian.sh [podman] [service] [sandbox]
#
# Run it as root on x86-64 Debian 12, with mmdebstrap, e2fsprogs and qemu-system-x86. The processor is emulated, so it
# needs no KVM.
set -euo pipefail
cd "$(dirname "$0")/.."
machine=$(realpath -m "${CARGO_TARGET_DIR:-target}")/debian
packages=(
  bubblewrap busybox-static crun curl dbus dbus-user-session fuse-overlayfs git git-lfs iproute2 libpam-systemd
  linux-image-cloud-amd64 podman procps python3 slirp4netns systemd-sysv tzdata udev uidmap
)

# The disk holds nothing of lair's, so it is made once. At boot it unpacks a second disk, and runs the script in that.
make_disk() {
  rm -rf "$machine/root"
  mkdir -p "$machine"
  mmdebstrap --quiet --variant=minbase --include="${packages[*]}" bookworm "$machine/root"
  cat >"$machine/root/etc/systemd/system/checks.service" <<'EOF'
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Type=oneshot
ExecStart=/bin/sh -c 'tar -xf /dev/vdb -C / && exec bash /start'
StandardOutput=tty
TTYPath=/dev/ttyS0
EOF
  cp -L "$machine"/root/{vmlinuz,initrd.img} "$machine"
  mkfs.ext4 -q -d "$machine/root" "$machine/new-disk" 8G
  mv "$machine/new-disk" "$machine/disk"
  rm -rf "$machine/root"
}

# The tests know their helpers by absolute paths, so every file keeps its path.
make_payload() {
  local programs
  cargo test --workspace --locked --no-run --message-format=json-render-diagnostics >"$machine/build.json"
  mapfile -t programs < <(grep -oP '"executable":"\K[^"]*/(lair|lair-sandbox-test-helper[a-z-]*|cli-\w+|sandbox-\w+)(?=")' "$machine/build.json")
  printf 'cd %q && scripts/debian/checks.sh %q %s\n' "$PWD" "${programs[*]}" "${*@Q}" >"$machine/start"
  tar -cf "$machine/payload" --mode=a+rX -C "$machine" start -C / \
    "${programs[@]#/}" "${PWD#/}"/{crates/sandbox/tests/helper,deploy,scripts}
}

[ -f "$machine/disk" ] || make_disk
make_payload "$@"
timeout --foreground 1h qemu-system-x86_64 -accel tcg -smp 2 -m 4G -nic none -no-reboot -display none -serial stdio -snapshot \
  -drive "file=$machine/disk,format=raw,if=virtio" -drive "file=$machine/payload,format=raw,if=virtio" \
  -kernel "$machine/vmlinuz" -initrd "$machine/initrd.img" \
  -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.wants=checks.service systemd.mask=serial-getty@ttyS0.service' \
  </dev/null | tee "$machine/log"
grep -q '^All checks passed' "$machine/log"
