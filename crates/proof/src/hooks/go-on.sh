#!/bin/sh
# Stands in for cargo, go and the like while old failures are excused. Failed tests then end with 0, so that the
# command's later steps run. A note beside this folder tells lair that they did fail.
here=${0%/*}
PATH=${PATH%%"$here:"*}${PATH#*"$here:"}
# Otherwise cargo stops at the first file of tests that has an old failure.
case "${0##*/} $* " in
*" --no-fail-fast "*) ;;
"cargo test "*) shift && set -- test --no-fail-fast "$@" ;;
"cargo nextest run "*) shift 2 && set -- nextest run --no-fail-fast "$@" ;;
esac
"${0##*/}" "$@" && exit
status=$?
case " $* " in
*" test "* | *" nextest "*) : >"$here/../went-on" ;;
*) exit "$status" ;;
esac
