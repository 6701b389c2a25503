#!/usr/bin/env bash
# One row for each frame of a camera, with the readings of an IMU at that moment. The IMU prints lines with no
# times, as on a serial port, so they are stamped as they arrive. For real devices, use v4l2src in place of
# videotestsrc, and end the line with `< /dev/ttyUSB0`.

imu() {
  echo "gyro,accel"
  for ((count = 0; count < 250; count++)); do
    echo "$((count % 50)),$((1000 - count))"
    sleep 0.01
  done
}

gst-launch-1.0 -q sigalign name=both ! sigcsvenc digits=4 ! fdsink sync=false \
  videotestsrc is-live=true num-buffers=50 ! video/x-raw,framerate=25/1 ! queue ! both.sink_0 \
  fdsrc ! sigcsvparse time=arrival ! both.sink_1 < <(imu)
