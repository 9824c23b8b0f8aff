#!/bin/bash
# Stands in for docker and podman. It has the image "test", and keeps the arguments of each `run` in "$0.log".
# Unless "$0.dry" exists, bubblewrap then plays the container: mounts, network and processes, but no user or limits.
case $1 in
  image) [ "$3" = test ]; exit ;;
  run) printf '%s\0' "$@" >>"$0.log" ;;
  *) exit ;;
esac
[ -e "$0.dry" ] && exit

box=(--unshare-pid --as-pid-1 --new-session --clearenv --setenv PATH /usr/bin:/bin --dev /dev --proc /proc)
for folder in /usr /bin /lib /lib64 /etc/alternatives; do box+=(--ro-bind-try "$folder" "$folder"); done
shift
while [[ $1 == --* ]]; do
  value=${1#*=}
  IFS=, read -r _ source target access <<<"$value"
  case $1 in
    --mount=type=tmpfs,*) box+=(--tmpfs "${source#*=}") ;;
    --mount=*) box+=("--${access:+ro-}bind" "${source#*=}" "${target#*=}") ;;
    --env=*=*) box+=(--setenv "${value%%=*}" "${value#*=}") ;;
    --env=*) box+=(--setenv "$value" "${!value}") ;;
    --workdir=*) box+=(--chdir "$value") ;;
    --network=none) box+=(--unshare-net) ;;
    --entrypoint=*) entrypoint=$value ;;
  esac
  shift
done
shift
exec /usr/bin/bwrap "${box[@]}" "$entrypoint" "$@"
