"""--select, --where, --missing and --time give in every format what they give in a table."""

from pathlib import Path

import numpy as np
import pytest
from product import ROOT, error_of, sig

ROWS = np.array([[100 * i, i % 3, -999 if i == 4 else i * i, 7 - i] for i in range(9)], "i2")


def save(name):
    """Saves ROWS, and returns the input with the flags that read it."""
    np.save("rows.npy", ROWS)
    if name == "in.ivecs":
        np.c_[np.full(len(ROWS), 4), ROWS].astype("<i4").tofile(name)
    elif name == "in.i16":
        ROWS.tofile(name)
        return f"{name} --columns 4"
    else:
        sig(f"convert rows.npy {'--input-rate 8000' if name[3:] in ('wav', 'flac') else ''} -o {name}")
    return name


def numbers(line):
    return np.genfromtxt(
        sig(f"{line} --style plain").stdout.decode().splitlines(), delimiter=",", skip_header=1, ndmin=2
    )


@pytest.mark.parametrize("name", ["in.csv", "in.npy", "in.i16", "in.ply", "in.ivecs", "in.wav", "in.flac"])
def test_every_format_takes_them(name):
    given = save(name)
    np.testing.assert_equal(numbers(f"convert {given} --time none --select '#4,#1-2'"), ROWS[:, [0, 1, 3]])
    np.testing.assert_equal(
        numbers(f"convert {given} --time none --where '#2=1' --where '#2=2.0'"), ROWS[ROWS[:, 1] > 0]
    )
    np.testing.assert_equal(
        numbers(f"convert {given} --time none --missing=-999"), np.where(ROWS == -999, np.nan, ROWS)
    )
    flags = "--time '#1' --time-unit ms --where '#2=1' --missing=-999 --select '#3-4'"
    flags += " --column-method '#4=previous'"
    wanted = [[100, 1, 6], [250, 13, 6], [400, 25, 3], [550, 37, 3], [700, 49, 0]]
    np.testing.assert_allclose(numbers(f"resample {given} {flags} --every 150ms --origin first"), wanted)


@pytest.mark.parametrize(
    ("times", "wanted"),
    [
        (np.array([0.1, 0.2, 0.3], "f4"), ["0.1", "0.2", "0.3"]),
        (np.array([0, 2.5e-10, 5e-10]), ["0", "0.00000000025", "0.0000000005"]),
        (1760000000123456789 + np.arange(3) * 1000, [str(1760000000123456789 + 1000 * i) for i in range(3)]),
    ],
    ids=["f32", "picoseconds", "epoch nanoseconds"],
)
def test_an_arrays_times_keep_their_digits(times, wanted):
    np.save("in.npy", np.c_[times, np.ones_like(times)])
    assert [
        line.split(",")[0] for line in sig("convert in.npy --time '#1'").stdout.decode().split()[-3:]
    ] == wanted


def test_a_row_with_no_time_is_dropped_with_a_warning():
    np.save("in.npy", [[0, 1], [np.nan, 2], [2, 3]])
    done = sig("convert in.npy --time '#1'")
    assert done.stdout == b"time,column1\n0,1\n2,3\n"
    assert "row 2: 1 row has no time" in done.stderr


def test_audio_keeps_its_times_when_rows_are_dropped():
    np.testing.assert_allclose(
        numbers(f"convert {save('in.wav')} --where '#2=0'")[:, 0], [0, 3 / 8000, 6 / 8000]
    )


def test_selecting_from_many_buffers():
    values = np.random.default_rng(2).integers(0, 3, (3000, 400), "i2")
    np.save("in.npy", values)
    sig("convert in.npy --select '#1-384' --where '#400=2' -o out.npy")
    np.testing.assert_equal(np.load("out.npy"), values[values[:, 399] == 2, :384])


@pytest.mark.parametrize(
    "flags", ["--select '#5'", "--select '#3-2'", "--select '#2-'", "--time t", "--where x=1"]
)
def test_a_column_that_is_not_there_is_an_error_that_lists_them(flags):
    assert "the columns are #1-4" in error_of(f"convert {save('in.npy')} {flags}", 1)


def test_beside_a_table_names_without_an_input_number_are_the_tables():
    Path("log.csv").write_text("when,a,b\n0,1,2\n1,3,4\n")
    line = f"align log.csv {save('in.npy')} --time when --select b --input-rate 2=1"
    assert numbers(line).tolist() == [[0, 2, *ROWS[0]], [1, 4, *ROWS[1]]]
    assert numbers(f"{line} --select '2=#4'").tolist() == [[0, 2, 7], [1, 4, 6]]


def test_a_mesh_keeps_its_faces_while_it_keeps_its_vertices():
    mesh = ROOT / "pipelines/samples/cloud.ply"
    assert (
        sig(f"convert {mesh} --time none --output-format ply").stdout
        == sig(f"convert {mesh} --output-format ply").stdout
    )
    done = sig(f"convert {mesh} --select x,y --output-format ply")
    assert b"face" not in done.stdout
    assert "left out" in done.stderr
