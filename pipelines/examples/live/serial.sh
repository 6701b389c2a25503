#!/bin/sh
# Usage: serial.sh /dev/ttyUSB0 [BAUD]
# Reads lines such as "0.12,9.81" from a serial device, until Ctrl-C or until it is unplugged.
set -e
stty -F "${1:?give a device}" "${2:-115200}"
exec gst-sig resample "$1" --time arrival --rate 100
