"""resample() and Resampler on a GPU, beside the CPU."""

import itertools
import warnings

import gst_sig
import numpy as np
import pytest

METHODS = ["sinc", "linear", "spline", "pchip", "makima", "previous", "nearest"]


@pytest.fixture(autouse=True)
def _quiet(_unexpected_warnings_fail):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gst_sig.DataWarning)
        yield


@pytest.fixture
def put(torch):
    return lambda values: torch.from_numpy(np.array(values, order="K")).cuda()


@pytest.fixture
def agree(put):
    """Checks a call against the CPU's, missing cells included, and returns its result."""

    def check(values, *rates, **options):
        want = gst_sig.resample(values, *rates, **options)
        got = gst_sig.resample(put(values), *rates, **options).cpu().numpy()
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        finite = np.abs(want[np.isfinite(want)].astype("c16"))
        share = {"e": 1e-3, "f": 2e-6, "d": 1e-12}.get(want.dtype.char.lower())
        bound = share * finite.max(initial=0) if share else 1
        # The backends split sinc among different filters, so they agree only as far as its stated response.
        if options.get("method", "sinc") == "sinc":
            ripple = {"fast": 1e-4, "high": 1e-6, "best": 1e-7}[options.get("quality", "high")]
            bound += ripple * np.abs(values[np.isfinite(values)].astype("c16")).max(
                initial=finite.max(initial=0)
            )
        np.testing.assert_allclose(got, want, rtol=0, atol=bound, err_msg=f"{values.shape} {rates} {options}")
        return got

    return check


@pytest.fixture
def in_blocks(put, rng):
    def run(values, *rates, **options):
        stream = gst_sig.Resampler(*rates, **options)
        cuts = [*rng.integers(0, len(values) + 1, 6), *rng.integers(0, min(len(values), 90), 4)]
        parts = [stream.feed(put(block)) for block in np.split(values, np.sort(cuts))]
        return np.concatenate([part.cpu().numpy() for part in [*parts, stream.finish()]])

    return run


def with_gaps(values, rng):
    """Each column gets another pattern of missing cells."""
    values = values.copy()
    rows = len(values)
    values[rng.random(rows) < 0.03, 1] = np.nan
    values[: rows // 5, 2] = values[-rows // 7 :, 2] = np.nan
    values[np.arange(rows) % 20 != 3, 3] = np.nan
    values[:, 4] = np.nan
    for length in (9, 10, 40, 300):
        first = rng.integers(100, rows - 400)
        values[first : first + length, 5] = np.nan
    values[rng.random(rows) < 0.5, 6] = np.nan
    return values


@pytest.mark.parametrize("rates", [(441, 160), (441, 480), (1, 7), (12, 1), (700, 3), (100003, 49999)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sinc_for_any_shape_and_layout(rates, dtype, agree, rng):
    for shape in [(1, 3), (2, 1), (37, 130), (3000, 1), (9001, 2), (2500, 7), (1500, 200), (700, 3, 4)]:
        values = rng.normal(size=shape).astype(dtype)
        got = agree(values, *rates)
        np.testing.assert_array_equal(agree(values.T.copy(), *rates, axis=-1).T, got)


@pytest.mark.parametrize("method", ["sinc", "pchip"])
def test_any_strides(method, put, rng):
    values = rng.normal(size=(6, 900, 4, 10)).astype("f4")
    want = gst_sig.resample(values[1:, 5::2, :3, ::3], 3, 2, axis=1, method=method)
    for order in itertools.permutations(range(4)):
        stored = put(values.transpose(order).copy()).permute(*np.argsort(order).tolist())
        got = gst_sig.resample(stored[1:, 5::2, :3, ::3], 3, 2, axis=1, method=method)
        np.testing.assert_allclose(got.cpu().numpy(), want, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_missing_cells_mean_what_they_do_on_the_cpu(method, dtype, agree, in_blocks, rng):
    values = with_gaps(rng.normal(size=(3000, 8)).astype(dtype), rng)
    choices = [{}, {"max_gap": "50ms"}, {"max_gap": "none"}, {"ends": "not-a-knot", "start": 1, "end": 5.5}]
    for rate, options in itertools.product([20, 160, 441, 700], choices):
        got = agree(values, 441, rate, method=method, **options)
        np.testing.assert_array_equal(in_blocks(values, 441, rate, method=method, **options), got)


@pytest.mark.parametrize("method", ["sinc", "linear", "spline"])
def test_an_early_gap_goes_by_the_limit_of_its_time(method, agree, in_blocks, rng):
    for first in (1, 5, 30, 70):
        values = rng.normal(size=900)
        values[first : first + 25] = values[500:525] = np.nan
        got = agree(values, 2, 3, method=method)
        np.testing.assert_array_equal(in_blocks(values, 2, 3, method=method), got)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i4", "i8", "f2", "c8", "c16"])
def test_every_type(dtype, agree, in_blocks, rng):
    values = rng.uniform(0, 1.5 if dtype == "?" else 100, (700, 3)).astype("u1" if dtype == "?" else dtype)
    values = values + 1j * values[::-1] if dtype[0] == "c" else values.astype(dtype)
    for method in ["previous"] if dtype == "?" else ["sinc", "spline", "nearest"]:
        got = agree(values, 5, 7, method=method)
        np.testing.assert_array_equal(in_blocks(values, 5, 7, method=method), got)
        agree(values, 5, 7, method=method, output_type="cf32")


@pytest.mark.parametrize("options", [{"quality": "fast"}, {"quality": "best"}, {"origin": 0.013}])
def test_options_of_sinc(options, agree, in_blocks, put, rng):
    values = rng.normal(size=(6000, 3)).astype("f4")
    spoiled = values.copy()
    spoiled[4000, 1] = np.inf
    for rate in (9, 100, 130):
        clean = agree(values, 100, rate, **options)
        got = gst_sig.resample(put(spoiled), 100, rate, **options).cpu().numpy()
        np.testing.assert_array_equal(in_blocks(spoiled, 100, rate, **options), got)
        is_lost = ~np.isfinite(got)
        assert is_lost[40 * rate, 1]
        assert is_lost.sum() == is_lost[:, 1].sum() < 700
        np.testing.assert_allclose(got[~is_lost], clean[~is_lost], atol=1e-5)


@pytest.mark.parametrize("rate", [48001, 16001])
@pytest.mark.parametrize("quality", ["fast", "high", "best"])
@pytest.mark.parametrize("columns", [1, 7, 70])
def test_ratios_of_clock_drift(rate, quality, columns, agree, in_blocks, rng):
    """The signal is so long that the weights of 70 columns are made in several parts."""
    values = rng.normal(size=(250_000, columns)).astype("f4")
    values[9000:19000] = 0.3
    values[30000:30100, 0] = np.nan
    got = agree(values, 48000, rate, quality=quality)
    assert (got[rate // 4 : rate // 3] == np.float32(0.3)).all()
    np.testing.assert_array_equal(in_blocks(values, 48000, rate, quality=quality), got)


def test_long_integers_are_picked_exactly_in_blocks(in_blocks, rng):
    values = rng.integers(-(2**63), 2**63 - 1, (300, 2))
    np.testing.assert_array_equal(in_blocks(values, 1, 2, method="previous"), values.repeat(2, 0))
    np.testing.assert_array_equal(in_blocks(values, 1, 1), values)


@pytest.mark.parametrize("rates", [(441, 480), (441, 160), (12, 1)])
def test_sinc_keeps_its_precision_at_any_magnitude(rates, put, rng):
    scales = np.array([1e-20, 1, 1e20])
    values = (rng.normal(size=(40000, 3)) * scales).astype("f4")
    values[:9000] *= 1e10
    want = gst_sig.resample(values.astype("f8"), *rates)
    error = (gst_sig.resample(put(values), *rates).cpu().numpy() - want) / scales
    quiet = (9000 + 110 * max(rates) // rates[1]) * rates[1] // rates[0]
    assert np.sqrt(np.mean(error[quiet:] ** 2, 0)).max() < 3e-7


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_constants_stay_exact(dtype, put, rng):
    levels = rng.normal(size=(300, 1)).astype(dtype)
    for rate in (5, 160, 480, 1001):
        got = gst_sig.resample(put(levels.repeat(5000, 1)), 441, rate, axis=1).cpu().numpy()
        assert (got == levels).all()


@pytest.mark.parametrize(("method", "rate"), [("sinc", 2), ("spline", 4), ("nearest", 4)])
@pytest.mark.parametrize("shape", [(9_000_000, 1), (40_000, 300), (30, 400_000)])
def test_large_arrays_go_in_batches(method, rate, shape, torch):
    values = torch.randn(shape, device="cuda", generator=torch.Generator("cuda").manual_seed(0))
    values[shape[0] // 3 :: 997, -1] = np.nan
    got = gst_sig.resample(values, 3, rate, method=method)
    want = gst_sig.resample(values[:, -3:].cpu().numpy(), 3, rate, method=method)
    np.testing.assert_allclose(got[:, -3:].cpu().numpy(), want, atol=2e-5)
    stream = gst_sig.Resampler(3, rate, method=method)
    joined = torch.cat([*map(stream.feed, values.chunk(3)), stream.finish()])
    assert torch.equal(joined.nan_to_num(99), got.nan_to_num(99))


def test_the_warnings_are_those_of_the_cpu(put):
    ones = np.ones(900, "f4")
    for values, options in [
        (ones, {"rate": 1, "method": "linear"}),
        (ones, {"start": 5000}),
        (np.r_[ones, np.nan], {}),
        (np.r_[ones, np.inf, ones], {"method": "makima"}),
        (np.r_[ones, ones[:50] * np.nan, ones], {"max_gap": "none"}),
        (np.r_[ones, ones[:50] * np.nan, ones], {"method": "previous"}),
    ]:
        texts = []
        for array in (values, put(values)):
            with pytest.warns(gst_sig.DataWarning) as caught:
                gst_sig.resample(array, **{"input_rate": 3, "rate": 4, **options})
            texts.append([str(warning.message) for warning in caught])
        assert texts[0] == texts[1]


@pytest.mark.parametrize(
    "options",
    [{"method": "mean"}, {"method": "smooth"}, {"gaps": "drop"}, {"column_method": {"#1": "previous"}}],
)
def test_what_needs_the_host_is_refused(options, put):
    with pytest.raises(gst_sig.Error, match="move the array to the CPU"):
        gst_sig.resample(put(np.ones((9, 2))), 2, 1, **options)


@pytest.mark.parametrize("method", ["sinc", "spline"])
def test_no_values_cross_the_bus(method, torch, tmp_path):
    import json

    values = torch.randn(64, 100_000, device="cuda")
    values[::3, 7::501] = np.nan
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        gst_sig.resample(values, 441, 160, axis=1, method=method)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert 0 < sum(event["args"]["bytes"] for event in events if "DtoH" in event["name"]) < 20_000
