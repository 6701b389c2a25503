#!/usr/bin/env bash
# Two sensors near 20 Hz on one clock of 10 Hz. The right one falls silent for two seconds: the rows go on
# 200 ms late with its cell empty, until it is back.

# sensor NAME [FIRST LAST]: counts to 80, and says nothing from FIRST to LAST.
sensor() {
  echo "time,$1"
  for ((count = 1; count <= 80; count++)); do
    ((count >= ${2:-0} && count <= ${3:-0})) || echo "$(date +%s.%N),$count"
    sleep 0.05
  done
}

gst-sig align <(sensor left) <(sensor right 20 60) --rate 10 --wait 200ms --digits 4
