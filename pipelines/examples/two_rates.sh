#!/bin/sh
# Reads a log once, and writes it at two rates: to imu-400.npy, and as a table to standard output.
gst-launch-1.0 -q filesrc location="$(dirname "$0")/../samples/imu.csv" ! sigcsvparse ! tee name=rows \
  rows. ! queue ! sigresample rate=400 method=spline ! signpyenc ! filesink location=imu-400.npy async=false \
  rows. ! queue ! sigresample rate=250 ! sigcsvenc ! fdsink async=false
