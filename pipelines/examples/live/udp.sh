#!/bin/sh
# Usage: udp.sh PORT [ADDRESS]
# Takes datagrams of an int64 of nanoseconds and three f32, and prints them at 100 Hz until Ctrl-C.
exec gst-launch-1.0 -q -e udpsrc address="${2:-127.0.0.1}" port="${1:?give a port}" ! \
  sigrawparse type=f32 columns=3 stamped=true ! sigresample rate=100 ! sigcsvenc ! fdsink
