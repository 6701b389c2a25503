#!/bin/sh
# An IMU near 200 Hz with epoch stamps and a tracker near 30 Hz with dates, on one clock of 100 Hz. The
# tracker stamps its rows 20 ms late.
samples=$(dirname "$0")/../samples
gst-launch-1.0 -q sigalign name=both rate=100 sink_1::time-offset=-20ms ! sigcsvenc ! fdsink \
  filesrc location="$samples/imu.csv" ! sigcsvparse ! both.sink_0 \
  filesrc location="$samples/pose.csv" ! sigcsvparse ! both.sink_1
