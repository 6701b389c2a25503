#!/usr/bin/python3
"""Pushes unevenly stamped NumPy rows into a pipeline, and prints them at 100 Hz as they come out."""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

COLUMNS = 2
START_NS = 1_760_000_000 * 10**9


def print_rows(sink: Gst.Element) -> Gst.FlowReturn:
    sample = sink.emit("pull-sample")
    buffer, caps = sample.get_buffer(), sample.get_caps().get_structure(0)
    rows = np.frombuffer(buffer.extract_dup(0, buffer.get_size())).reshape(-1, COLUMNS)
    # Regular rows carry no stamps: the caps and the buffer's offset give their times.
    origin = caps.get_value("origin") or 0
    _, count, seconds = caps.get_fraction("rate")
    for index, row in enumerate(rows, buffer.offset):
        print(origin + index * seconds * 10**9 // count, *row, sep=",")
    return Gst.FlowReturn.OK


def main() -> None:
    Gst.init(None)
    # With block=true, a slow consumer holds push-buffer back, and appsrc's queue does not grow.
    pipeline = Gst.parse_launch(
        "appsrc name=source is-live=true format=time block=true "
        f"caps=application/x-signal,type=f64,columns={COLUMNS},timing=stamped ! "
        "sigresample rate=100 ! appsink name=sink sync=false emit-signals=true"
    )
    source = pipeline.get_by_name("source")
    pipeline.get_by_name("sink").connect("new-sample", print_rows)
    pipeline.set_state(Gst.State.PLAYING)

    steps = np.random.default_rng(0).integers(3_000_000, 7_000_000, (20, 10))
    for elapsed in np.cumsum(steps).reshape(steps.shape):
        rows = np.column_stack([elapsed / 1e9, np.sin(elapsed / 1e9)])
        # A stamped buffer is all its int64 times, then all its rows.
        source.emit("push-buffer", Gst.Buffer.new_wrapped((START_NS + elapsed).tobytes() + rows.tobytes()))
    source.emit("end-of-stream")

    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        sys.exit(message.parse_error()[0].message)


if __name__ == "__main__":
    main()
