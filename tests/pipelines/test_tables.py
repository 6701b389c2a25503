"""Tables on pipes that are read as files."""

from pathlib import Path

import pytest
from product import sig

MANY = range(150_000)  # Past the first MiB.


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (["0,1", "2,1", "1,100", "3,1"], 0),
        ([f"{i},{i % 7}" for i in reversed(MANY)], 0),
        ([*(f"{i},1" for i in MANY), '150000,"sensor\nfault"', "150001,2", "150002"], 0),
        ([*(f"{i},1" for i in MANY), "t,pressure", "150000,1013"], 1),
        (["0,1", "1,2,3", "2,4"], 1),
    ],
    ids=["late row", "newest first", "line break", "joined", "long row"],
)
def test_a_pipe_that_is_not_live_gives_what_the_file_gives(rows, status):
    text = "\n".join(["t,v", *rows]).encode()
    Path("in.csv").write_bytes(text)
    flags = "--every 10s --method sum --quiet"
    direct = sig(f"resample in.csv {flags}", status)
    piped = sig(f"resample - --live no {flags}", status, input=text)
    assert piped.stderr.replace("standard input", "in.csv") == direct.stderr
    assert status or piped.stdout == direct.stdout
