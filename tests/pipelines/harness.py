"""Feeds elements buffers and events from the test's own thread, and keeps the buffers that come out."""

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
SECOND = Gst.SECOND
CLOCK = Gst.Caps.from_string("timestamp/x-test")


def buffer_of(data, pts=None, duration=None, is_discont=False, reference=None):
    buffer = Gst.Buffer.new_wrapped(np.asarray(data).tobytes())
    buffer.pts = Gst.CLOCK_TIME_NONE if pts is None else round(pts)
    buffer.duration = Gst.CLOCK_TIME_NONE if duration is None else round(duration)
    if is_discont:
        buffer.set_flags(Gst.BufferFlags.DISCONT)
    if reference is not None:
        buffer.add_reference_timestamp_meta(CLOCK, round(reference), Gst.CLOCK_TIME_NONE)
    return buffer


def values_of(buffer, kind):
    return np.frombuffer(buffer.extract_dup(0, buffer.get_size()), kind)


def reference_of(buffer):
    meta = buffer.get_reference_timestamp_meta(CLOCK)
    return meta and meta.timestamp


class Harness:
    """`segment` gives fields of the first segment."""

    def __init__(self, caps, line, **segment):
        sink = "appsink name=out sync=false async=false wait-on-eos=false"
        self.pipeline = Gst.parse_launch(f"identity name=in ! {line} ! {sink}")
        self.pad = Gst.Pad.new("feed", Gst.PadDirection.SRC)
        self.pad.set_active(True)
        self.pad.link(self.pipeline.get_by_name("in").get_static_pad("sink"))
        self.sink = self.pipeline.get_by_name("out")
        self.end = self.sink.get_static_pad("sink")
        self.pipeline.set_state(Gst.State.PLAYING)
        self.pad.push_event(Gst.Event.new_stream_start("test"))
        self.pad.push_event(Gst.Event.new_caps(Gst.Caps.from_string(caps)))
        self.start_segment(**segment)
        self.caps, self.errors, self.warnings = "", "", ""

    def start_segment(self, **fields):
        segment = Gst.Segment()
        segment.init(Gst.Format.TIME)
        for name, value in fields.items():
            setattr(segment, name, value)
        self.pad.push_event(Gst.Event.new_segment(segment))

    def flush(self):
        self.pad.push_event(Gst.Event.new_flush_start())
        self.pad.push_event(Gst.Event.new_flush_stop(True))

    def push(self, *buffers):
        for buffer in buffers:
            self.pad.push(buffer)
        return self

    def drain(self):
        self.pad.peer_query(Gst.Query.new_drain())

    def finish(self, fails=False):
        """Returns the buffers since the last flush."""
        self.pad.push_event(Gst.Event.new_eos())
        buffers = []
        while sample := self.sink.emit("try-pull-sample", 0):
            self.caps = sample.get_caps().to_string()
            buffers.append(sample.get_buffer())
        while message := self.pipeline.get_bus().pop():
            if message.type == Gst.MessageType.ERROR:
                self.errors += message.parse_error()[0].message
            if message.type == Gst.MessageType.WARNING:
                self.warnings += message.parse_warning()[0].message
        self.pipeline.set_state(Gst.State.NULL)
        assert bool(self.errors) == fails, self.errors
        return buffers
