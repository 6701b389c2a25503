#!/bin/sh
# A sensor near 1 kHz that jitters and loses rows, put onto an exact 1 kHz clock.
gst-launch-1.0 -q sigtestsrc columns=3 rate=1000 jitter=0.4 dropouts=0.01 num-buffers=1 \
  ! sigresample rate=1000 method=spline \
  ! sigcsvenc ! fdsink
