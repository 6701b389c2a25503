"""resample() and Resampler."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import warnings
from fractions import Fraction
from pathlib import Path

import gst_sig
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

INTERPOLATIONS = ["sinc", "linear", "spline", "pchip", "makima", "previous", "nearest"]
BINS = ["mean", "sum", "min", "max", "median", "std", "count", "first", "last", "average", "increase"]


def by_command(values, tmp_path, *flags):
    np.save(tmp_path / "in.npy", values)
    command = ["gst-sig", "resample", tmp_path / "in.npy", "-o", tmp_path / "out.npy", "--backend", "cpu"]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    return np.load(tmp_path / "out.npy")


@pytest.fixture
def _quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gst_sig.DataWarning)
        yield


@pytest.mark.usefixtures("_quiet")
@pytest.mark.parametrize("method", [*INTERPOLATIONS, "smooth", *BINS])
def test_the_bits_are_those_of_the_command(method, rng, tmp_path):
    values = rng.normal(size=(700, 3)).astype("f4")
    values[rng.random(values.shape) < 0.02] = np.nan
    values[300:350, 1] = np.nan
    for label in ["start", "end"] if method in BINS else ["start"]:
        flags = ["--input-rate", "100", "--rate", "31", "--method", method, "--label", label]
        got = gst_sig.resample(values, 100, 31, method=method, label=label)
        np.testing.assert_array_equal(got, by_command(values, tmp_path, *flags), strict=True)


@pytest.mark.usefixtures("_quiet")
@pytest.mark.parametrize("method", [*INTERPOLATIONS, "smooth", "mean", "average"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_signals_bits_do_not_depend_on_the_others(method, dtype, rng):
    values = rng.normal(size=(900, 37)).astype(dtype)
    values[:, :20][rng.random((900, 20)) < 0.02] = np.nan
    values[400:600, 3] = 5
    for rate in (7, 160, 500):
        whole = gst_sig.resample(values, 441, rate, method=method)
        for part in (slice(3, 4), slice(18, 23), slice(25, 27), slice(20, None)):
            np.testing.assert_array_equal(
                gst_sig.resample(values[:, part], 441, rate, method=method), whole[:, part]
            )


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_and_order_in_memory(axis, place, rng):
    for order in itertools.permutations(range(3)):
        values = rng.normal(size=(21, 40, 18)).transpose(order)
        n = values.shape[axis]
        times = np.minimum(np.arange(-(-n * 3 // 2)) / 1.5, n - 1)
        got = gst_sig.resample(place.put(values), 1, Fraction(3, 2), axis=axis, method="spline")
        np.testing.assert_allclose(
            place.get(got), CubicSpline(range(n), values, axis, "natural")(times), atol=1e-12
        )


def test_many_short_signals_and_many_axes(place, rng):
    for shape in [(9000, 5), (2, 3, 2, 3, 2, 3, 2, 3, 5)]:
        values = rng.normal(size=shape).astype("f4").T.copy().T
        got = gst_sig.resample(place.put(values), 1, 2, axis=-1, method="previous")
        np.testing.assert_array_equal(place.get(got), values.repeat(2, -1))


def test_views_that_numpy_makes(rng):
    values = rng.normal(size=(30, 8))
    records = np.zeros(30, [("flag", "u1"), ("value", "f8")])
    records["value"] = values[:, 0]
    views = [
        values[::-1, ::3],
        np.broadcast_to(values[:, :1], (30, 4)),
        values.astype(">f8"),
        records["value"],
    ]
    for view in [*views, np.frombuffer(bytes(1) + values.tobytes(), offset=1), values.tolist()]:
        np.testing.assert_array_equal(gst_sig.resample(view, 1, 2, method="previous"), np.repeat(view, 2, 0))


def test_a_masked_cell_is_missing():
    values = np.ma.array([0, 99, 4.0], mask=[0, 1, 0])
    assert gst_sig.resample(values, 1, 1, method="linear").tolist() == [0, 2, 4]


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_the_result_has_the_inputs_type(dtype, place):
    got = place.get(gst_sig.resample(place.put(np.array([0, 4, 12], dtype)), 1, 2, method="linear"))
    np.testing.assert_array_equal(got, np.array([0, 2, 4, 8, 12, 12], dtype), strict=True)


def test_every_half_float_survives_and_others_round_as_in_numpy(rng):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    halves = halves[np.isfinite(halves)]
    np.testing.assert_array_equal(gst_sig.resample(halves, 1, 1, method="previous"), halves, strict=True)
    values = rng.choice(halves, 5000)
    wide = gst_sig.resample(values.astype("f4"), 1, 4, method="linear")
    np.testing.assert_array_equal(gst_sig.resample(values, 1, 4, method="linear"), wide.astype("f2"))


def test_long_integers_are_exact(place):
    values = np.array([2**63 - 1, -(2**63), 2**53 + 1, 7])
    got = gst_sig.resample(place.put(values), 1, 2, method="previous")
    np.testing.assert_array_equal(place.get(got), values.repeat(2), strict=True)


def test_bins_of_long_integers_are_exact():
    values = np.array([2**62 + 1, 2, 2**63 + 3, 2**63 - 4], "u8")
    assert gst_sig.resample(values, 2, 1, method="sum").tolist() == [2**62 + 3, 2**64 - 1]


@pytest.mark.parametrize("shape", [(0,), (0, 3), (5, 0)])
def test_empty_arrays(shape, place):
    got = gst_sig.resample(place.put(np.zeros(shape, "f4")), 1, 2)
    assert place.get(got).shape == (2 * shape[0], *shape[1:])


def test_options_in_pythons_spelling():
    import datetime

    values = np.arange(10.0)
    for step in ("200ms", datetime.timedelta(seconds=0.2), np.timedelta64(200, "ms")):
        assert gst_sig.resample(values, 10, None, every=step, method="sum").tolist() == [1, 5, 9, 13, 17]
    assert len(gst_sig.resample(values, "1G", None, every=np.timedelta64(2500, "ps"), method="sum")) == 4
    assert len(gst_sig.resample(values, "1/864000", None, every=np.timedelta64(1, "M"), method="sum")) == 4
    assert (
        gst_sig.resample(values, 1, 1, max_gap=datetime.timedelta(days=365_000), output_type=np.float32).dtype
        == "f4"
    )
    assert gst_sig.resample(values, np.float32(0.1), 0.1, start=20, end=50).tolist() == [2, 3, 4]


def test_full_scale_is_kept_on_request(place):
    values = place.put(np.array([-32768, 16384], "i2"))
    got = gst_sig.resample(values, 1, 1, output_type="f32", scale="full")
    np.testing.assert_array_equal(place.get(got), np.array([-1, 0.5], "f4"), strict=True)


def test_options_that_need_whole_rows():
    values = np.array([[1, 1], [np.nan, np.nan], [np.nan, np.nan], [3, 5]])
    got = gst_sig.resample(values, 1, 1, method="linear", max_gap="2s", gaps="drop")
    assert got.tolist() == [[1, 1], [3, 5]]
    got = gst_sig.resample(values[[0, 3]], 1, 2, method="linear", column_method={"#2": "previous"})
    assert got.tolist() == [[1, 1], [2, 1], [3, 5], [3, 5]]


@pytest.mark.parametrize(
    ("values", "arguments", "message"),
    [
        (np.ones(9), {"rate": 0}, "'rate' must be above zero"),
        (np.ones(9), {"rate": np.nan}, "'rate' takes a rate"),
        (np.ones(9), {"rate": None}, "needs a target"),
        (np.ones(9), {"rate": 1e15, "max_fill": 10**18}, "no memory"),
        (np.ones(2, "u1"), {"rate": 2e7}, "max_fill"),
        (np.ones(9), {"input_rate": None}, "'input_rate'"),
        (np.ones(9), {"method": "magic"}, "'method' takes auto"),
        (np.ones(9), {"max_gaps": "1s"}, "no option 'max_gaps'"),
        (np.ones(9), {"quality": object()}, "'quality' takes no object"),
        (np.ones(9), {"pivot": True}, "is for tables"),
        (np.ones(9), {"axis": 1}, r"shape \(9,\) has no axis 1"),
        (np.ones(9), {"axis": "0"}, "'axis' takes"),
        (np.ones(9, "c8"), {"method": "pchip"}, "complex"),
        (np.ones(9, "i2"), {"method": "std"}, "cannot hold"),
        (np.ones(9, "i8"), {"method": "std"}, "int64 cannot hold"),
        (np.float64(1), {}, "no axis 0"),
        (None, {}, "values"),
        (["a"], {}, "not <U1"),
        (np.ones(9, np.longdouble), {}, "not float128"),
    ],
)
def test_bad_arguments(values, arguments, message):
    with pytest.raises(gst_sig.Error, match=message):
        gst_sig.resample(values, **{"input_rate": 1, "rate": 2, **arguments})


def test_out_may_have_any_strides(place):
    both = place.put(np.zeros((4, 2), "f4"))
    both[:, 0] = place.put(np.arange(4, dtype="f4"))
    out = both[:, 1]
    assert gst_sig.resample(both[:, 0], 1, 1, method="linear", out=out) is out
    assert place.get(both).tolist() == [[0, 0], [1, 1], [2, 2], [3, 3]]


def test_a_bad_out_is_refused_and_left_alone():
    memory = np.arange(12.0)
    frozen = np.zeros(8)
    frozen.flags.writeable = False
    for out, message in [
        (memory[2:10], "overlaps"),
        (memory[10:2:-1], "overlaps"),
        (frozen, "read-only"),
        (np.lib.stride_tricks.as_strided(memory[8:], (8,), (0,)), "overlap each other"),
        (np.zeros(7), r"shape \(7,\), but the result has \(8,\)"),
        (np.zeros(8, "f4"), "float32, but the result is float64"),
        (np.zeros(8, ">f8"), "byte order"),
        ([0.0] * 8, "not a list"),
    ]:
        with pytest.raises(gst_sig.Error, match=message):
            gst_sig.resample(memory[:4], 1, 2, out=out)
    assert memory.tolist() == list(range(12))


def test_a_warning_comes_once_and_points_at_the_caller():
    steps = np.tile(np.repeat(np.array([0, 255], "u1"), 600), (300, 1))
    with pytest.warns(gst_sig.DataWarning, match="among the signals 0 to .*clipped.*'output_type'") as caught:
        gst_sig.resample(steps, 1, 2, axis=1)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(gst_sig.Error, match="'strict' makes this an error"):
        gst_sig.resample(steps, 1, 2, axis=1, strict=True)


@pytest.mark.parametrize("method", ["sinc", "linear", "spline", "pchip", "nearest", "smooth"])
def test_a_gap_that_is_left_open_gives_a_warning(method):
    values = np.ones((5000, 2))
    values[2000:2200, 0] = np.nan
    with pytest.warns(gst_sig.DataWarning, match='max_gap="none"'):
        assert np.isnan(gst_sig.resample(values, 10, 11, method=method)).any()


@pytest.mark.usefixtures("_quiet")
def test_a_call_does_not_depend_on_earlier_ones(place):
    sparse = np.where(np.arange(2000) % 20 == 0, 1.0, np.nan)
    gapped = np.where(np.arange(2000) // 50 == 9, np.nan, 1.0)
    for values, missing in [(sparse, 0), (gapped, 50), (sparse, 0)]:
        got = place.get(gst_sig.resample(place.put(values), 1, 1, method="linear"))
        assert np.isnan(got[:1900]).sum() == missing


@pytest.mark.usefixtures("_quiet")
@pytest.mark.parametrize(("method", "rate"), [("sinc", 160), ("sinc", 11), ("spline", 700), ("previous", 99)])
@pytest.mark.parametrize("missing", [0, 0.02])
def test_blocks_join_to_one_call(method, rate, missing, place, rng):
    values = rng.normal(size=(9000, 2, 3)).astype("f4")
    values[rng.random(values.shape) < missing] = np.nan
    stream = gst_sig.Resampler(441, rate, method=method)
    for _signal in range(2):
        parts = []
        for block in np.split(values, np.sort(rng.integers(0, 9000, 12)).repeat(2)):
            block = place.put(block.copy())
            parts.append(place.get(stream.feed(block)))
            block[:] = 9
        assert missing or sum(map(len, parts)) >= (9000 / 441 - stream.latency) * rate - 1
        whole = place.get(gst_sig.resample(place.put(values), 441, rate, method=method))
        np.testing.assert_array_equal(np.concatenate([*parts, place.get(stream.finish())]), whole)


def test_live_takes_the_least_latency():
    assert gst_sig.Resampler(100, 250, live=True).latency <= 0.01 < gst_sig.Resampler(100, 250).latency
    assert gst_sig.Resampler(1, 2, live=True).feed([0.0, 2]).tolist() == [0, 1, 2]


def test_a_block_of_another_kind_ends_the_signal():
    with pytest.raises(gst_sig.Error, match="'rate'"):
        gst_sig.Resampler(1, -2)
    stream = gst_sig.Resampler(1, 2, method="previous")
    assert stream.finish().size == 0
    stream.feed(np.ones((3, 2)))
    with pytest.raises(gst_sig.Error, match=r"shape \(3, 4\).*shape \(2,\)"):
        stream.feed(np.ones((3, 4)))
    stream.feed([4.0])
    with pytest.raises(gst_sig.Error, match="must hold"):
        stream.feed(["text"])
    assert np.concatenate([stream.feed([5.0]), stream.finish()]).tolist() == [5, 5]


def test_new_resamplers_take_no_more_memory():
    def resident_after(calls):
        for _ in range(calls):
            gst_sig.Resampler(1, 2, method="linear").feed(np.zeros(40_000))
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(100)
    assert resident_after(1000) - before < 4 << 20


def test_threads_get_the_same_results(rng):
    from concurrent.futures import ThreadPoolExecutor

    signals = rng.normal(size=(16, 20000))
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda values: gst_sig.resample(values, 3, 2), signals))
    np.testing.assert_array_equal(got, gst_sig.resample(signals, 3, 2, axis=1))


def test_ctrl_c_from_another_thread_stops_a_long_call():
    endless = np.broadcast_to(np.float32(1), (1 << 40,))
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        gst_sig.resample(endless, 10**6, 1, method="max")
    signal.signal(signal.SIGINT, old)
    assert gst_sig.resample(endless[:5], 10**6, 1, method="max").tolist() == [1]


# Which of libstdc++ and GStreamer is loaded first decides which library unwinds the stack.
@pytest.mark.parametrize("before", ["", "import ctypes; ctypes.CDLL('libstdc++.so.6')"])
def test_errors_work_in_a_program_that_has_loaded_gstreamer(before):
    pytest.importorskip("gi")
    script = f"""if True:
        {before}
        import gi
        gi.require_version("Gst", "1.0")
        from gi.repository import Gst
        Gst.init(None)
        import gst_sig, numpy, pytest
        pytest.raises(gst_sig.Error, gst_sig.resample, [1.0], 0, 2)
        pytest.raises(gst_sig.Error, gst_sig.resample, [1.0], 1, 2, out=numpy.frombuffer(bytes(16)))
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_it_works_after_fork_and_without_gstreamer():
    script = """if True:
        import multiprocessing, gst_sig, numpy as np
        values = np.random.default_rng(0).normal(size=(100_000, 16))
        def job(rate): return gst_sig.resample(values, 3, rate).tobytes()
        wanted = [job(2), job(4)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(job, [2, 4]) == wanted
        assert "libgstreamer" not in open("/proc/self/maps").read()
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
