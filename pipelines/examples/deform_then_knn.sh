#!/bin/sh
# Deforms a mesh into twisted.ply, and prints each moved vertex's nearest vertex of the old mesh.
samples="$(dirname "$0")/../samples"
gst-launch-1.0 -q filesrc location="$samples/cloud.ply" ! sigplyparse ! sigdeform graph="$samples/graph.csv" \
  ! tee name=moved \
  moved. ! queue ! sigplyenc ! filesink location=twisted.ply async=false \
  moved. ! queue ! sigknn reference="$samples/cloud.ply" k=1 ! sigcsvenc ! fdsink async=false
