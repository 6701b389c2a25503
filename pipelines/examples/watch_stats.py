#!/usr/bin/python3
"""Reads the stats of a running sigalign four times a second, as a monitor would."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

# Two seconds of two sensors. The second one jitters, and loses 30 rows at a time.
PIPELINE = """
    sigalign name=both rate=100 wait=50ms ! fakesink
    sigtestsrc is-live=true rate=1000 rows-per-buffer=10 num-buffers=200 stamped=true ! both.sink_0
    sigtestsrc is-live=true rate=200 rows-per-buffer=2 num-buffers=200 jitter=0.3 dropouts=0.2 dropout-rows=30
        ! both.sink_1
"""
FIELDS = ["rows-in", "rows-out", "late", "duplicate", "gaps", "stalls", "rate", "latency"]


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.set_state(Gst.State.PLAYING)
    print(*FIELDS, sep=",")
    message = None
    while message is None:
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 4, ends)
        stats = pipeline.get_by_name("both").get_property("stats")
        print(*(round(stats.get_value(field), 1) for field in FIELDS), sep=",", flush=True)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        sys.exit(message.parse_error()[0].message)


if __name__ == "__main__":
    main()
