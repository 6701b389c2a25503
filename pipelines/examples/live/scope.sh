#!/bin/sh
# Usage: scope.sh [SINK...]
# Shows a live test sensor that loses some rows, in a window or in another sink, until Ctrl-C.
[ $# -gt 0 ] || set -- autovideosink
exec gst-launch-1.0 -q -e sigtestsrc is-live=true columns=3 rate=200 dropouts=0.05 dropout-rows=40 ! \
  sigscope window=4s ! videoconvert ! "$@"
