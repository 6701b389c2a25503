#!/usr/bin/env bash
# Mixes a vibration sensor into a microphone's audio for two seconds, and prints the mix at 10 Hz.
# The sensor claims 1000 Hz but runs 0.1% fast, so without follow-clock it would gain 3.6 s in an hour.

sensor=(sigtestsrc is-live=true num-buffers=200 columns=1 rate=1001 frequency=1 amplitude=0.5
  ! capssetter 'caps=application/x-signal,rate=1000/1')
microphone=(audiotestsrc is-live=true num-buffers=200 samplesperbuffer=160 volume=0.3)

gst-launch-1.0 -q audiomixer name=mixer latency=200000000 ! audio/x-raw,format=F32LE,rate=16000,channels=1 \
  ! sigconvert ! sigresample rate=10 method=mean ! sigcsvenc digits=3 ! fdsink \
  "${microphone[@]}" ! mixer. \
  "${sensor[@]}" ! sigresample follow-clock=true rate=16000 method=sinc quality=fast ! sigconvert ! mixer.
