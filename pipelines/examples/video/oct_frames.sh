#!/bin/sh
# OCT frames from video to video. The camera's 2048 pixels are evenly spaced in wavelength, from 800 to 880 nm,
# and the FFT that follows needs points that are evenly spaced in wavenumber. This writes ten frames as they came
# to camera.raw, and with 2000 such points in each line to even.raw. For a real camera, replace videotestsrc.
set -e

awk 'BEGIN { for (pixel = 0; pixel < 2048; pixel++) printf "%.9f\n", 1e6 / (800 + 80 * pixel / 2047) }' >wavenumbers.csv

gst-launch-1.0 -q videotestsrc pattern=zone-plate kx=20 kx2=40 ky=1 kt=8 num-buffers=10 \
  ! video/x-raw,format=GRAY16_LE,width=2048,height=64,framerate=100/1 ! tee name=camera \
  camera. ! queue ! filesink location=camera.raw \
  camera. ! queue ! sigregrid knots=@wavenumbers.csv count=2000 method=spline ! filesink location=even.raw
