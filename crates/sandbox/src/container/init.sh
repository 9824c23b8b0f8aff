# shellcheck shell=sh
# The first process of a command's container. When it exits, the kernel kills all the others.
# Arguments: the command's input file; for each mount to check, its path, identity and name in the mount table;
# "--"; the command.
input=$1
shift
while [ "$1" != -- ]; do
  if [ "$(stat -c %d:%i -- "$1")" != "$2" ] || ! grep -qF -- " $3 " /proc/self/mountinfo; then
    echo "$1 changed while the container started" >&2
    exit 126
  fi
  shift 3
done
shift

# The shell's own remarks on what it kills are no part of the command's output.
exec 3<&0 4>&2 5<"$input" 2>/dev/null
[ "$input" = /dev/null ] || rm -f -- "$input"
cat <&3 >/dev/null &
lifeline=$!
(
  trap : TERM
  (exec "$@" <&5 2>&4 3<&- 4>&- 5<&-)
  status=$?
  kill "$lifeline"
  exit "$status"
) &
command=$!

# Either the command has ended, or lair has hung up.
wait "$lifeline"
trap '' TERM
kill -TERM 0
(sleep 0.5; kill -KILL "$command") >/dev/null 4>&- &
wait "$command"
