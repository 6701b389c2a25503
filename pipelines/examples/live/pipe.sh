#!/bin/sh
# Stamps the readings that a program prints, with no header and no time, and puts them on a 50 Hz grid.
sensor() {
  for reading in $(seq 100); do
    echo "$reading"
    sleep 0.01
  done
}
sensor | gst-sig resample - --time arrival --rate 50
