"""A Harness for streams whose caps change, which reads each output buffer by its own caps."""

from dataclasses import dataclass

import numpy as np
from harness import SECOND, Gst, Harness, buffer_of

ROWS = "application/x-signal,type=f64,columns={},timing={}"
AUDIO = "audio/x-raw,format={},layout=interleaved,channels=1,rate={}"
TYPES = {
    "f64": "f8",
    "f32": "f4",
    "F32LE": "f4",
    "F32BE": ">f4",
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


class Playing(Harness):
    """`line` must have an element "it". Times and PTS are in seconds."""

    def __init__(self, caps, line):
        super().__init__(caps, line)
        self.parts = []

    def __getitem__(self, name):
        return self.pipeline.get_by_name(name)

    def set(self, name, value, element="it"):
        Gst.util_set_object_arg(self[element], name, str(value))

    def feed(self, values, times=None, pts=None, offset=None):
        stamps = b"" if times is None else np.round(times * SECOND).astype("i8").tobytes()
        data = np.frombuffer(stamps + np.asarray(values).tobytes(), "u1")
        buffer = buffer_of(data, None if pts is None else pts * SECOND)
        if offset is not None:
            buffer.offset = offset
        assert self.pad.push(buffer) == Gst.FlowReturn.OK, self.finish()

    def seek(self):
        self.flush()
        self.start_segment()

    def settle(self):
        """Waits for the results in flight. A drain query would also wait for the sink to be empty."""
        self.pad.push_event(
            Gst.Event.new_custom(Gst.EventType.CUSTOM_DOWNSTREAM, Gst.Structure.new_empty("test"))
        )

    def pull(self):
        while sample := self.sink.emit("try-pull-sample", 0):
            self.parts.append(read_part(sample))

    def all_rows(self):
        """Stops, and returns the times and the values of all rows, which must be of one width."""
        self.stop()
        return np.concatenate([p.times for p in self.parts]), np.concatenate([p.values for p in self.parts])

    def stop(self):
        self.pad.push_event(Gst.Event.new_eos())
        self.pull()
        self.finish()

    def rates(self):
        """The output's rates, in the order in which they came."""
        rates = [part.rate for part in self.parts]
        return [rate for i, rate in enumerate(rates) if i == 0 or rate != rates[i - 1]]
