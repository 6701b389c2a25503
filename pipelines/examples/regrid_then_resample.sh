#!/bin/sh
# Both directions in one pass: scan lines of 64 points at 50 Hz become lines of 16 points at 60 Hz.
gst-launch-1.0 -q sigtestsrc columns=64 rate=50 rows-per-buffer=25 num-buffers=4 \
  ! sigregrid count=16 method=spline \
  ! sigresample rate=60 method=linear \
  ! sigcsvenc ! fdsink
