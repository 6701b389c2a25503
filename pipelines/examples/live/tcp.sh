#!/bin/sh
# Usage: tcp.sh HOST PORT
# Reads a table from a server, and prints it at 100 Hz until Ctrl-C or until the server closes.
exec gst-launch-1.0 -q -e tcpclientsrc host="${1:?give a host}" port="${2:?give a port}" ! \
  sigcsvparse ! sigresample rate=100 ! sigcsvenc ! fdsink
