"""Arrays of other libraries, their streams and devices, and a GPU that has no memory left."""

import json
import sys

import gst_sig
import numpy as np
import pytest


class Foreign:
    """An array of a library that has nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return sys.modules[__name__]


def from_dlpack(array):
    return Foreign(np.from_dlpack(array))


def results_of(values):
    stream = gst_sig.Resampler(3, 2)
    return [
        gst_sig.resample(values, 3, 2, axis=-1),
        gst_sig.regrid(values, np.arange(99) + 0.5, method="spline"),
        stream.feed(values),
        stream.finish(),
    ]


def check_library(values, put, get):
    given = put(values)
    got = results_of(given)
    assert {type(result) for result in got} == {type(given)}
    assert {result.__dlpack_device__() for result in got} == {given.__dlpack_device__()}
    got, wanted = [get(result) for result in got], results_of(values)
    for each in (got, wanted):
        each[2:] = [np.concatenate(each[2:])]
    for result, reference in zip(got, wanted, strict=True):
        assert result.dtype == reference.dtype
        np.testing.assert_allclose(result, reference, atol=2e-5)


def test_any_library_with_dlpack(rng):
    check_library(rng.normal(size=(900, 100)).astype("f4"), Foreign, lambda result: result.array)


@pytest.mark.parametrize("library", ["torch", "torch on the CPU", "cupy", "jax.numpy"])
def test_the_result_is_of_the_inputs_library(library, torch, rng):
    put, get = {
        "torch": lambda: (lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy()),
        "torch on the CPU": lambda: (torch.from_numpy, torch.Tensor.numpy),
        "cupy": lambda: (pytest.importorskip(library).asarray, lambda array: array.get()),
        "jax.numpy": lambda: (pytest.importorskip(library).asarray, np.asarray),
    }[library]()
    check_library(rng.normal(size=(900, 100)).astype("f4"), put, get)


def test_work_follows_the_current_stream(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(64, 9000, device="cuda", dtype=torch.bfloat16)
        torch.cuda._sleep(200_000_000)
        values += 3
        assert (gst_sig.resample(values, 3, 2, axis=1) == 3).all()
        torch.cuda._sleep(200_000_000)
        values += 1
        assert (gst_sig.regrid(values, [0.5, 7]) == 4).all()


def test_arrays_that_do_not_belong_together(torch):
    there = torch.ones(8, device="cuda")
    for call, message in [
        (lambda: gst_sig.resample(there, 1, 1, out=np.ones(8, "f4")), "'out' is on the CPU"),
        (lambda: gst_sig.resample(np.ones(8, "f4"), 1, 1, out=there), "'out' is on GPU 0"),
        (lambda: gst_sig.regrid(there, np.arange(8), out=there), "overlaps"),
        (lambda: gst_sig.resample(there, 2, 1, method="mean"), "CPU"),
        (lambda: gst_sig.resample(there, 2, 1, backend="cpu"), "computed there"),
        (lambda: gst_sig.resample(there.clone().requires_grad_(), 2, 1), "detach"),
        (lambda: gst_sig.resample(torch.ones(8, device="meta"), 2, 1), "."),
    ]:
        with pytest.raises(gst_sig.Error, match=message):
            call()


def test_regrid_moves_no_values_over_the_bus(torch, tmp_path):
    values = torch.randn(4096, 1024, device="cuda")
    values[::9, 77] = np.nan
    knots = torch.arange(1024.0, device="cuda") + 0.4 * torch.rand_like(values) - 0.5
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for method in ("linear", "spline", "pchip"):
            gst_sig.regrid(values, np.arange(1000) + 0.5, method=method)
            gst_sig.regrid(values, np.arange(1000) + 0.5, knots, method=method)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any(event.get("cat") == "kernel" for event in events)
    assert sum(event["args"]["bytes"] for event in events if "DtoH" in event.get("name", "")) < 2000


def test_exhausted_memory_is_an_error_and_leaves_the_gpu_usable(torch):
    """It takes all the GPU's memory."""
    values = torch.rand(30_000_000, 3, device="cuda")
    wanted = gst_sig.resample(values[:5000], 3, 2)
    gst_sig.clear_cache()
    torch.cuda.empty_cache()
    hog = torch.empty(torch.cuda.mem_get_info()[0] - (64 << 20), dtype=torch.uint8, device="cuda")
    for call in (lambda: gst_sig.resample(values, 3, 2), lambda: gst_sig.Index(values)):
        with pytest.raises(gst_sig.Error, match="memory"):
            call()
    del hog
    torch.cuda.empty_cache()
    assert torch.equal(gst_sig.resample(values[:5000], 3, 2), wanted)
