"""A playing pipeline that takes its buffers from the test's own thread, so a change falls on a known row."""

from dataclasses import dataclass

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

ROWS = "application/x-signal,type=f64,columns={},timing={}"
AUDIO = "audio/x-raw,format={},layout=interleaved,channels=1,rate={}"
TYPES = {
    "f64": "f8",
    "f32": "f4",
    "F32LE": "f4",
    "F64LE": "f8",
    "S16LE": "i2",
    "S24_32LE": "i4",
    "GRAY8": "u1",
}


@dataclass
class Part:
    """One output buffer."""

    rate: float | None
    pts: float  # In seconds, as are the times. Those of audio come from the PTS.
    offset: int
    is_discont: bool
    times: np.ndarray
    values: np.ndarray


def read_part(sample):
    fields, buffer = sample.get_caps().get_structure(0).copy(), sample.get_buffer()
    data = buffer.extract_dup(0, buffer.get_size())
    kind = np.dtype(TYPES[fields.get_string("type") or fields.get_string("format")])
    width = max(fields.get_int(name)[1] for name in ["columns", "channels", "width"])
    is_stamped = fields.get_string("timing") == "stamped"
    count = len(data) // (width * kind.itemsize + 8 * is_stamped)
    values = np.frombuffer(data, kind, offset=8 * count * is_stamped).reshape(count, width)
    has_fraction, above, below = fields.get_fraction("rate")
    rate = above / below if has_fraction else fields.get_int("rate")[1] or None
    if is_stamped:
        times = np.frombuffer(data, "i8", count) / 1e9
    elif has_fraction:
        origin = fields.get_int64("origin")[1] / 1e9
        times = origin + (buffer.offset + np.arange(count)) / rate
    else:
        times = buffer.pts / 1e9 + np.arange(count) / (rate or np.inf)
    is_discont = buffer.has_flags(Gst.BufferFlags.DISCONT)
    return Part(rate, buffer.pts / 1e9, buffer.offset, is_discont, times, values)


class Playing:
    """`line` starts with the element "it", and an appsink is added to its end."""

    def __init__(self, caps, line):
        Gst.init(None)
        self.pipeline = Gst.parse_launch(
            f"{line} ! appsink name=out sync=false async=false wait-on-eos=false"
        )
        self.pad = Gst.Pad.new("feed", Gst.PadDirection.SRC)
        self.pad.set_active(True)
        self.pad.link(self["it"].get_static_pad("sink"))
        self.pipeline.set_state(Gst.State.PLAYING)
        self.pad.push_event(Gst.Event.new_stream_start("test"))
        self.pad.push_event(Gst.Event.new_caps(Gst.Caps.from_string(caps)))
        self.start_segment()
        self.parts, self.warnings = [], []

    def __getitem__(self, name):
        return self.pipeline.get_by_name(name)

    def start_segment(self):
        segment = Gst.Segment()
        segment.init(Gst.Format.TIME)
        self.pad.push_event(Gst.Event.new_segment(segment))

    def set(self, name, value, element="it"):
        Gst.util_set_object_arg(self[element], name, str(value))

    def push(self, values, times=None, pts=None, offset=None, is_discont=False):
        """Times and the PTS are in seconds."""
        stamps = b"" if times is None else np.round(np.asarray(times) * 1e9).astype("i8").tobytes()
        buffer = Gst.Buffer.new_wrapped(stamps + np.asarray(values).tobytes())
        if pts is not None:
            buffer.pts = round(pts * 1e9)
        if offset is not None:
            buffer.offset = offset
        if is_discont:
            buffer.set_flags(Gst.BufferFlags.DISCONT)
        assert self.pad.push(buffer) == Gst.FlowReturn.OK, self.read_bus()

    def flush(self):
        """Also forgets the output so far."""
        self.pad.push_event(Gst.Event.new_flush_start())
        self.pad.push_event(Gst.Event.new_flush_stop(True))
        self.start_segment()
        self.parts = []

    def read_bus(self):
        """Returns the errors."""
        errors = []
        while message := self.pipeline.get_bus().pop():
            if message.type == Gst.MessageType.ERROR:
                errors.append(message.parse_error()[0].message)
            if message.type == Gst.MessageType.WARNING:
                self.warnings.append(message.parse_warning()[0].message)
        return errors

    def pull(self):
        while sample := self["out"].emit("try-pull-sample", 0):
            self.parts.append(read_part(sample))

    def finish(self):
        """Returns the times and the values of all rows, which must be of one width."""
        self.stop()
        return np.concatenate([p.times for p in self.parts]), np.concatenate([p.values for p in self.parts])

    def stop(self):
        self.pad.push_event(Gst.Event.new_eos())
        self.pull()
        errors = self.read_bus()
        self.pipeline.set_state(Gst.State.NULL)
        assert errors == []

    def rates(self):
        """The output's rates, in the order in which they came."""
        rates = [part.rate for part in self.parts]
        return [rate for i, rate in enumerate(rates) if i == 0 or rate != rates[i - 1]]
