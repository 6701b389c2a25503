#!/usr/bin/python3
"""Gives a playing sigdeform a new graph for each frame, and prints where the point (1, 0, 0) goes."""

import sys
import tempfile
from pathlib import Path

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

NODES = np.array([[0, 0, 0], [2, 0, 0], [0, 2, 0], [0, 0, 2], [2, 2, 2]])
HEADER = "x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz"


def write_turn(folder: str, degrees: int) -> str:
    """Writes a graph in which every node turns about the z axis, and returns its path."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    rows = np.column_stack([NODES, np.tile(matrix.ravel(), (len(NODES), 1)), NODES @ matrix.T - NODES])
    path = str(Path(folder, f"turn-{degrees}.csv"))
    np.savetxt(path, rows, delimiter=",", header=HEADER, comments="")
    return path


def play(pipeline: Gst.Element, folder: str) -> None:
    source, deform, sink = (pipeline.get_by_name(name) for name in ("source", "deform", "sink"))
    # A file is never written while the element may be reading it.
    graphs = {degrees: write_turn(folder, degrees) for degrees in range(0, 360, 30)}
    deform.set_property("graph", graphs[0])
    pipeline.set_state(Gst.State.PLAYING)
    print("degrees,x,y,z")
    for degrees, graph in graphs.items():
        # The next buffer gets the new graph; no buffer gets a part of each.
        deform.set_property("graph", graph)
        source.emit("push-buffer", Gst.Buffer.new_wrapped(np.array([1.0, 0, 0]).tobytes()))
        while (sample := sink.emit("try-pull-sample", Gst.SECOND)) is None:
            if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                sys.exit(message.parse_error()[0].message)
        buffer = sample.get_buffer()
        print(degrees, *np.frombuffer(buffer.extract_dup(0, buffer.get_size())).round(6), sep=",")


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "appsrc name=source is-live=true format=time caps=application/x-signal,type=f64,columns=3,timing=none"
        " ! sigdeform name=deform ! appsink name=sink sync=false"
    )
    with tempfile.TemporaryDirectory() as folder:
        try:
            play(pipeline, folder)
        finally:
            pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
