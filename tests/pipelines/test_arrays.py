"""Arrays of any number of dimensions, and logarithmic grids."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import error_of, launch, sig


def noise(shape, dtype="f8"):
    return (100 * np.random.default_rng(0).normal(size=shape)).astype(dtype)


def through(line, array):
    np.save("in.npy", array)
    sig(f"{line} in.npy -o out.npy")
    return np.load("out.npy")


def as_matrix(line, array, axis, matrix_axis):
    """The result of the same job on a matrix that holds the same signals."""
    moved = np.moveaxis(array, axis, matrix_axis)
    if matrix_axis == 0:
        result = through(line, np.ascontiguousarray(moved.reshape(len(moved), -1)))
        return np.moveaxis(result.reshape(-1, *moved.shape[1:]), 0, axis)
    result = through(line, np.ascontiguousarray(moved.reshape(-1, moved.shape[-1])))
    return np.moveaxis(result.reshape(*moved.shape[:-1], -1), -1, axis)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((9, 11, 13), 0),
        ((9, 11, 13), 1),
        ((9, 11, 13), -1),
        ((3, 1, 20, 2, 5), 2),
        ((7, 61, 1000), 2),  # Several parts, of which the last is padded.
        ((2, 150_000, 2), 1),  # Each part spans buffers.
        ((2, 6, 131, 257), 1),  # The interleaved signals are split.
    ],
)
def test_any_axis_gives_what_a_matrix_gives(shape, axis, order):
    x = np.asarray(noise(shape), order=order)
    for line, matrix_axis in [("resample --ratio 3/2", 0), ("regrid --count 17 --method spline", -1)]:
        got = through(f"{line} --axis={axis}", x)
        np.testing.assert_allclose(got, as_matrix(line, x, axis, matrix_axis), rtol=0, atol=1e-10)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4", "c16", "i8", "?"])
def test_types_are_kept(dtype):
    x = np.abs(noise((4, 5, 6))).astype(dtype)
    if dtype == "i8":
        x += 2**62
    got = through("resample --axis 1 --ratio 2/1 --method previous", x)
    assert got.dtype == x.dtype.newbyteorder("=")
    assert np.array_equal(got, x.repeat(2, 1))
    assert np.array_equal(through("convert", np.asfortranarray(x)), x)


def test_the_default_axes_and_the_summary():
    x = noise((4, 5, 6))
    assert through("regrid --count 3", x).shape == (4, 5, 3)
    summary = sig("resample in.npy --input-rate 10 --rate 20 -o out.npy").stderr
    assert "in.npy: shape (4, 5, 6)" in summary
    assert "out.npy: shape (8, 5, 6)" in summary


def test_a_rate_applies_to_every_part():
    x = noise((5, 70_000, 2))
    line = "resample --input-rate 100 --rate 30 --start 10 --end 500"
    np.testing.assert_allclose(through(f"{line} --axis 1", x), as_matrix(line, x, 1, 0), rtol=0, atol=1e-10)


def test_a_sparse_signal_has_no_effect_on_those_of_later_parts():
    x = noise((7, 61, 1000))
    x[:, :, 10:60] = np.nan
    x[0] = np.where(np.arange(1000) % 50 == 0, 1, np.nan)
    line = "resample --ratio 2/3 --method linear"
    got = through(f"{line} --axis 2", x)
    assert np.isnan(got[1:, :, 20]).all()
    np.testing.assert_array_equal(got, as_matrix(line, x, 2, 0))
    np.save("in.npy", x)
    assert sig(f"{line} --axis 2 in.npy -o out.npy").stderr.count("warning") <= 2


def test_the_other_axis_of_a_matrix_and_of_a_vector():
    x = noise((4, 6))
    assert np.array_equal(through("resample --axis 1 --ratio 2/1 --method previous", x), x.repeat(2, 1))
    assert np.array_equal(through("regrid --axis=-2 --grid 0,3", x), x[[0, 3]])
    assert np.array_equal(through("regrid --axis 0 --grid 0,3", x[0]), x[0, [0, 3]])
    assert np.array_equal(through("resample --axis=-1 --ratio 2/1 --method previous", x[0]), x[0].repeat(2))


def test_a_pipe_and_a_launch_line():
    x = noise((3, 40_000, 5))
    want = through("regrid --axis 0 --count 5", x)
    sig("regrid - --input-format npy --axis 0 --count 5 -o piped.npy", input=Path("in.npy").read_bytes())
    launch(sig("regrid in.npy --axis 0 --count 5 -o l.npy --print-pipeline").stdout.decode())
    assert np.array_equal(np.load("piped.npy"), want)
    assert np.array_equal(np.load("l.npy"), want)


def test_a_table_gets_the_other_axes_flattened():
    x = np.asfortranarray(noise((4, 2, 3)))
    np.save("in.npy", x)
    sig("convert in.npy -o out.f64")
    assert np.array_equal(np.fromfile("out.f64"), x.ravel())


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("resample in.npy --ratio 2/1 --axis 3 -o out.npy", 1, "shape (4, 5, 6) has no axis 3"),
        ("resample in.npy --ratio 2/1 --axis x -o out.npy", 2, "--axis takes a whole number"),
        ("resample in.npy --ratio 2/1 -o out.csv", 1, "write npy or HDF5"),
        ("regrid in.npy --count 3 --select '#1' -o out.npy", 1, "--select needs rows and columns"),
        ("resample in.csv --rate 2 --axis 1", 2, "is for npy and HDF5 arrays"),
        ("regrid in.csv --count 2 --axis 2", 2, "takes 0 or 1"),
        ("resample cut.npy --ratio 2/1 -o out.npy", 1, "cut off"),
        ("regrid in.npy --grid log:0:1:3 -o out.npy", 2, "neither may be 0"),
        ("regrid in.npy --grid log:1:2 -o out.npy", 2, "log:START:STOP:COUNT"),
        ("regrid in.npy --grid log:1:2:2.5 -o out.npy", 2, "whole COUNT"),
    ],
)
def test_mistakes_name_their_cause(line, status, cause):
    np.save("in.npy", noise((4, 5, 6)))
    Path("cut.npy").write_bytes(Path("in.npy").read_bytes()[:-1])
    Path("in.csv").write_text("time,a,b\n0,1,2\n1,3,4\n")
    assert cause in error_of(line, status, stdin=subprocess.DEVNULL)
    assert not list(Path().glob("out.*"))


def test_logarithmic_grids():
    line = np.array([1e-3, 1e6])
    got = through("regrid --knots 0.001,1e6 --grid log:1e6:0.001:10", line)
    np.testing.assert_allclose(got, 10.0 ** np.arange(6, -4, -1), rtol=1e-12)
    Path("in.csv").write_text("a,b\n0,1\n")
    assert sig("regrid in.csv --knots 1,1000 --grid log:1:1000:4").stdout.startswith(b"1,10,100,1000\n")
