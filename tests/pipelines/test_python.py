"""The plugin inside a Python program."""

import sys
from pathlib import Path

import pytest
from product import finish

PROGRAM = """
{before}
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
pipeline = Gst.parse_launch("{line} ! fakesink")
pipeline.set_state(Gst.State.PLAYING)
message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.ERROR)
print(message.parse_error()[0].message)
pipeline.set_state(Gst.State.NULL)
"""


# Which of libstdc++ and GStreamer is loaded first decides which library unwinds the stack.
@pytest.mark.parametrize("before", ["", "import ctypes; ctypes.CDLL('libstdc++.so.6')"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sigtestsrc ! sigresample rate=fast", "'rate' takes"),
        ("audiotestsrc ! sigresample rate=2.5", "whole rate"),
        ("filesrc location=in.csv ! sigcsvparse", "line 400002"),
    ],
)
def test_an_error_reaches_the_bus(before, line, cause):
    Path("in.csv").write_text("a,b\n" + "1.25,2.5\n" * 400000 + "1,2,3\n1,2\n")
    assert cause in finish([sys.executable, "-c", PROGRAM.format(before=before, line=line)]).stdout.decode()
