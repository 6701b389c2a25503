#!/bin/sh
# Records two seconds of a live test sensor to sensor.gdp, with the caps and times of its buffers. Then replays
# the recording by the clock, resampled to 50 Hz. gdppay and gdpdepay are in GStreamer's "bad" plugins.
set -e
gst-launch-1.0 -q -e sigtestsrc is-live=true columns=3 rate=200 jitter=0.3 num-buffers=200 ! \
  gdppay ! filesink location=sensor.gdp
gst-launch-1.0 -q filesrc location=sensor.gdp ! gdpdepay ! clocksync ! sigresample rate=50 ! sigcsvenc ! fdsink
