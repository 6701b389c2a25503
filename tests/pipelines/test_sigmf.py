"""SigMF recordings, made and read with NumPy and json."""

import hashlib
import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import error_of, launch, names_in, sig

SCALARS = [
    f"{kind}{order}" for kind in ["f32", "f64", "i32", "u32", "i16", "u16"] for order in ("_le", "_be")
] + [
    "i8",
    "u8",
]


def record(data, datatype="rf32_le", captures=({"sample_start": 0},), annotations=(), **fields):
    def core(entries):
        return {
            key if ":" in key else f"core:{key}": value for key, value in entries.items() if value is not None
        }

    fields = {"datatype": datatype, "version": "1.2.0", "sample_rate": 1000} | fields
    lists = {"captures": [*map(core, captures)], "annotations": [*map(core, annotations)]}
    Path("a.sigmf-meta").write_text(json.dumps({"global": core(fields)} | lists))
    Path("a.sigmf-data").write_bytes(bytes(data))


def result():
    return json.loads(Path("b.sigmf-meta").read_text().replace("core:", ""))


@pytest.mark.parametrize("scalar", SCALARS)
@pytest.mark.parametrize("kind", "rc")
def test_every_datatype(kind, scalar):
    dtype = np.dtype(
        f"{'>' if scalar.endswith('be') else '<'}{scalar[0]}{int(scalar.split('_')[0][1:]) // 8}"
    )
    parts = np.arange(12).astype(dtype)
    if dtype.kind != "f":
        parts[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    record(parts.data, kind + scalar, num_channels=2)
    rows = np.loadtxt(sig("convert a.sigmf-data").stdout.decode().splitlines(), delimiter=",", skiprows=1)
    assert np.array_equal(rows[:, 1:].ravel(), parts)
    assert rows[1, 0] == 0.001
    sig("convert a.sigmf-meta -o b.sigmf-meta")
    assert Path("b.sigmf-data").read_bytes() == parts.tobytes()
    assert json.loads(Path("b.sigmf-meta").read_text()) == json.loads(Path("a.sigmf-meta").read_text())


@pytest.mark.parametrize("offset", [0, 4000])
def test_captures_and_annotations_move(offset):
    captures = [
        {"sample_start": offset, "frequency": 1e9},
        {"sample_start": offset + 400, "global_index": 8000},
    ]
    marks = [{"sample_start": offset + 101, "sample_count": 40, "label": "ü"}, {"sample_start": offset + 800}]
    record(bytes(8000), "cf32_le", captures, marks, offset=offset, **{"antenna:gain": [3]})
    sig("resample a.sigmf-meta --rate 250 -o b.sigmf-data")
    got, base = result(), offset // 4
    assert Path("b.sigmf-data").stat().st_size == 2000
    assert (got["global"]["sample_rate"], got["global"]["offset"], got["global"]["antenna:gain"]) == (
        250,
        base,
        [3],
    )
    assert got["captures"] == [
        {"sample_start": base, "frequency": 1e9},
        {"sample_start": base + 100, "global_index": 2000},
    ]
    assert got["annotations"] == [
        {"sample_start": base + 25, "sample_count": 11, "label": "ü"},
        {"sample_start": base + 200},
    ]


def test_a_part_of_a_recording():
    captures = [
        {"sample_start": start, "datetime": f"2025-01-01T00:00:0{i}Z"}
        for i, start in enumerate([0, 100, 900])
    ]
    marks = [{"sample_start": start, "sample_count": 100} for start in (0, 150, 400, 700)]
    record(bytes(4000), "rf32_le", captures, marks)
    sig("resample a.sigmf-meta --rate 500 --start 0.2 --end 0.6 -o b.sigmf-meta")
    assert result()["captures"] == [{"sample_start": 0, "datetime": "2025-01-01T00:00:01.100Z"}]
    assert [(mark["sample_start"], mark["sample_count"]) for mark in result()["annotations"]] == [
        (0, 25),
        (100, 50),
    ]


def test_a_ratio_without_a_rate():
    record(bytes(400), annotations=[{"sample_start": 50}], sample_rate=None)
    sig("resample a.sigmf-meta --ratio 3/1 -o b.sigmf-meta")
    assert result()["annotations"] == [{"sample_start": 150}]
    assert "sample_rate" not in result()["global"]


def test_headers_and_trailing_bytes():
    data = b"HHH\1\2hh\3T"
    captures = [{"sample_start": 0, "header_bytes": 3}, {"sample_start": 2, "header_bytes": 2}]
    record(b"", "ru8", captures, dataset="a.bin", trailing_bytes=1, sha512=hashlib.sha512(data).hexdigest())
    Path("a.bin").write_bytes(data)
    sig("convert a.sigmf-meta --strict -o b.sigmf-meta")
    assert Path("b.sigmf-data").read_bytes() == b"\1\2\3"
    assert sorted(result()["global"]) == ["datatype", "sample_rate", "version"]
    assert result()["captures"] == [{"sample_start": 0}, {"sample_start": 2}]
    Path("a.bin").write_bytes(data.replace(b"\2", b"\4"))
    assert "core:sha512" in sig("convert a.sigmf-meta").stderr
    sig("convert a.sigmf-meta --strict --skip-checksum")


def test_overshoot_is_clipped():
    record(np.repeat(np.uint16([0, 65535]), 200).data, "cu16_le")
    assert "clipped" in sig("resample a.sigmf-meta --rate 3k -o b.sigmf-meta").stderr
    assert np.fromfile("b.sigmf-data", "u2")[610:800].min() > 50000


def test_from_a_table_with_dates():
    Path("a.csv").write_text("time,x,y\n2025-01-01T01:00:00+01:00,1,2\n2025-01-01T01:00:00.5+01:00,3,4\n")
    sig("convert a.csv --output-type i16 -o b.sigmf-meta")
    assert result()["global"] == {
        "datatype": "ri16_le",
        "num_channels": 2,
        "sample_rate": 2,
        "version": "1.2.0",
    }
    assert result()["captures"] == [{"sample_start": 0, "datetime": "2025-01-01T00:00:00.000Z"}]
    assert np.fromfile("b.sigmf-data", "i2").tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": "cf16_le"}, "core:datatype"),
        ({"num_channels": 3}, "cut off"),
        ({"num_channels": -1}, "core:num_channels"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"trailing_bytes": 2**40}, "no samples"),
        ({"dataset": "../a.sigmf-data"}, "core:dataset"),
        ({"dataset": "gone"}, "'gone': No such file"),
        ({"metadata_only": True}, "metadata only"),
        ({"deep": json.loads("[" * 200 + "]" * 200)}, "nested"),
    ],
)
def test_bad_recordings(fields, cause):
    record(bytes(16), **fields)
    assert cause in error_of("convert a.sigmf-meta -o b.sigmf-meta", 1)
    assert names_in() == ["a.sigmf-data", "a.sigmf-meta"]


def test_damaged_copies():
    capture = {"sample_start": 0, "header_bytes": 4, "global_index": 5, "datetime": "2025-01-01T00:00:00Z"}
    odd = [None, -1, 0, 3, 0.5, 2**61, 2**64, 1e300, 1e-30, "x", [], {}, True]
    for seed in range(40):
        chance = random.Random(seed)
        record(
            bytes(404),
            "ci16_le",
            [capture],
            [{"sample_start": 9, "sample_count": 9}],
            offset=0,
            num_channels=1,
        )
        meta = json.loads(Path("a.sigmf-meta").read_text())
        part = chance.choice(
            [meta, meta["global"], meta["global"], meta["captures"][0], meta["annotations"][0]]
        )
        part[chance.choice(list(part))] = chance.choice(odd)
        Path("a.sigmf-meta").write_text(json.dumps(meta)[: chance.randrange(3000)])
        line = "gst-sig resample a.sigmf-meta --ratio 1/2 -o b.sigmf-meta"
        done = subprocess.run(line.split(), capture_output=True, timeout=20)
        assert done.returncode == 0 or (done.returncode == 1 and b"error: " in done.stderr), (
            seed,
            done.stderr,
        )


def test_elements():
    record(bytes(400))
    launch("sigsigmfsrc location=a.sigmf-meta ! sigresample rate=500 ! sigsigmfsink location=b.sigmf-meta")
    assert (result()["global"]["sample_rate"], Path("b.sigmf-data").stat().st_size) == (500, 200)
