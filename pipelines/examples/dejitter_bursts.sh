#!/bin/sh
# A 199.7 Hz sensor whose rows are fetched and stamped every 20 ms. Its column holds the time at which it
# really sampled, which comes out a steady half fetch before the new times.
awk 'BEGIN {
  print "time,sampled"
  for (row = 0; row < 4000; row++) printf "%.2f,%.6f\n", (int(row / 199.7 * 50) + 1) / 50, row / 199.7
}' | gst-sig resample - --dejitter --rate 200 --digits 7
