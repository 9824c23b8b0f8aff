#!/usr/bin/env bash
# Checks other platforms from x86-64 Linux.
#
#   scripts/check-cross.sh macos   lints all code and tests for Apple silicon. Linking would need Apple's frameworks
#   scripts/check-cross.sh arm     builds for Arm Linux, and runs a task under qemu-user
#
# It installs Rust, zig and qemu from conda-forge with micromamba. `arm` needs Linux 6.7 and Debian's libc6-arm64-cross.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(realpath -m "${CARGO_TARGET_DIR:-target}")/cross
case ${1:-} in
  macos) platform=aarch64-apple-darwin zig_platform=aarch64-macos ;;
  arm) platform=aarch64-unknown-linux-gnu zig_platform=aarch64-linux-gnu.2.28 ;;
  *) echo "usage: $0 macos | arm" >&2; exit 2 ;;
esac

# conda-forge has macOS's standard library for 1.96, but not for 1.95. Arm Linux's is built from its source.
# Debian 12's qemu lacks system calls that lair needs.
[ -d "$tools/bin" ] || micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
  {rust,rust-src,rust-std-aarch64-apple-darwin}=1.96.0 zig=0.15.2 qemu-execve-aarch64=10.2.2

# zig names platforms in its own way, and refuses the usual compilers' options for them.
cat >"$tools/cc-$platform" <<EOF
#!/usr/bin/env bash
options=()
while [ \$# != 0 ]; do
  case \$1 in
    -arch) shift ;;
    --target=* | -mmacosx-version-min=* | -Wl,--fix-cortex-a53-843419) ;;
    *) options+=("\$1") ;;
  esac
  shift
done
exec zig cc -target $zig_platform -fno-sanitize=undefined "\${options[@]}"
EOF
chmod +x "$tools/cc-$platform"
name=${platform//-/_}
export PATH=$tools/bin:$PATH CARGO_TARGET_DIR=$tools/target CARGO_INCREMENTAL=0
export "CC_$name=$tools/cc-$platform" "AR_$name=zig ar" "CARGO_TARGET_${name^^}_LINKER=$tools/cc-$platform"

# lair starts itself again as a helper, so the kernel must know to hand Arm programs to qemu. It is told in a user
# namespace, which changes nothing for the rest of the machine.
emulated() {
  mkdir -p "$1/formats" "$1/libraries"
  ln -sfn /usr/aarch64-linux-gnu/lib "$1/libraries/aarch64-linux-gnu"
  ln -sf /usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1 "$1/libraries"
  mount -t overlay overlay -o "lowerdir=$1/libraries:/usr/lib" /usr/lib
  mount -t binfmt_misc formats "$1/formats"
  printf ':arm:M:18:\\xb7\\x00::%s:O' "$(command -v qemu-execve-aarch64)" >"$1/formats/register"
  "${@:2}"
}

if [ "$1" = macos ]; then
  cargo clippy --workspace --all-targets --keep-going --locked --target "$platform" -- -D warnings
else
  RUSTC_BOOTSTRAP=1 cargo build -Zbuild-std --locked --target "$platform"
  export -f emulated
  # qemu gives its programs no seccomp, so no sandbox starts.
  unshare --map-root-user --mount bash -ec 'emulated "$@"' - "$tools" \
    scripts/check-binary.py "$CARGO_TARGET_DIR/$platform/debug/lair" --sandbox off
fi
