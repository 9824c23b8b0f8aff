#!/bin/sh
# Stands in for cargo, go and the like while old failures are excused. Failed tests then end with 0, so that the
# command's later steps run. A note beside this folder tells lair that they did fail.
here=${0%/*}
PATH=${PATH%%"$here:"*}${PATH#*"$here:"}
"${0##*/}" "$@" && exit
status=$?
case " $* " in
*" test "* | *" nextest "*) : >"$here/../went-on" ;;
*) exit "$status" ;;
esac
