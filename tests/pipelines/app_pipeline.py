"""Plays a pipeline in this process, for tests of timestamps, events and queries."""

import gi
import numpy as np
from product import PATIENCE

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
SECOND = Gst.SECOND


class AppPipeline:
    """`line`, then an appsink. An appsrc in it is named `source`."""

    def __init__(self, line, state=Gst.State.PLAYING, sync=False):
        self.pipeline = Gst.parse_launch(f"{line} ! appsink name=sink sync={sync}")
        self.change = self.pipeline.set_state(state)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.pipeline.set_state(Gst.State.NULL)

    def __getitem__(self, name):
        return self.pipeline.get_by_name(name)

    def push(self, data, pts=None, duration=None):
        buffer = Gst.Buffer.new_wrapped(bytes(data))
        buffer.pts = Gst.CLOCK_TIME_NONE if pts is None else pts
        buffer.duration = Gst.CLOCK_TIME_NONE if duration is None else duration
        self["source"].emit("push-buffer", buffer)

    def pull(self, seconds=PATIENCE):
        return self["sink"].emit("try-pull-sample", int(seconds * SECOND))

    def message(self, kinds):
        return self.pipeline.get_bus().timed_pop_filtered(PATIENCE * SECOND, kinds)

    def error(self):
        return self.message(Gst.MessageType.ERROR).parse_error()[0].message

    def rest(self):
        """The samples up to EOS."""
        if self["source"]:
            self["source"].emit("end-of-stream")
        samples = list(iter(self.pull, None))
        end = self.message(Gst.MessageType.EOS | Gst.MessageType.ERROR)
        assert end.type == Gst.MessageType.EOS, end.parse_error()
        return samples

    def latency(self):
        """Whether the sink's upstream is live, and its least latency."""
        query = Gst.Query.new_latency()
        assert self["sink"].get_static_pad("sink").peer_query(query)
        return query.parse_latency()[:2]

    def running_time(self):
        return self.pipeline.get_current_running_time()


def bytes_of(sample):
    return sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())


def stamps_of(samples):
    """Of rows with one column of 8 bytes."""
    return np.concatenate([np.frombuffer(bytes_of(sample), "i8").reshape(2, -1)[0] for sample in samples])
