"""What gst-sig plot draws, judged by the pixels of its picture."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from product import ROOT, error_of, names_in, shell, sig

BLUE, ORANGE = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)  # The first input and the second.
LEFT, RIGHT = 110, 1170


def plot(line):
    sig(f"plot {line} -o out.png")
    return np.asarray(Image.open("out.png").convert("RGB")).astype(int)


def frames(picture):
    """The first and last row of pixels inside each panel."""
    edges = np.flatnonzero((picture[:, LEFT + 5 : RIGHT - 5].max(axis=2) < 200).all(axis=1))
    edges = [edge for edge in edges if np.ptp(picture[edge, (LEFT + RIGHT) // 2]) < 30]
    return list(zip(edges[::2], edges[1::2], strict=True))


def ink(picture, colour, panel=0):
    """Where a panel has that colour, apart from the marks of gaps at its foot; and where those are."""
    top, bottom = frames(picture)[panel]
    is_inked = np.abs(picture[top + 1 : bottom, LEFT:RIGHT] - colour).max(axis=2) < 110
    return is_inked[:-8], is_inked[-7:].any(axis=0)


def shares(columns):
    """From where to where the columns are set, as shares of the axis."""
    return np.flatnonzero(columns)[[0, -1]] / len(columns)


def write(name, times, values):
    Path(name).write_text("time,v\n" + "".join(f"{t},{v}\n" for t, v in zip(times, values, strict=True)))


def test_inputs_share_the_axes():
    write("low.csv", range(101), np.arange(101) / 100)
    write("high.csv", range(50, 76), np.arange(50, 76) / 100 + 0.5)
    picture = plot("low.csv high.csv")
    (low, _), (high, _) = ink(picture, BLUE), ink(picture, ORANGE)
    np.testing.assert_allclose(shares(low.any(axis=0)), [0, 1], atol=0.005)
    np.testing.assert_allclose(shares(high.any(axis=0)), [0.5, 0.75], atol=0.005)
    np.testing.assert_allclose(shares(low.any(axis=1)), [0.2, 1], atol=0.03)
    np.testing.assert_allclose(shares(high.any(axis=1)), [0, 0.2], atol=0.03)


def test_a_time_offset_moves_an_input():
    write("a.csv", range(11), range(11))
    trace, _ = ink(plot("a.csv a.csv --time-offset 2=10s"), ORANGE)
    np.testing.assert_allclose(shares(trace.any(axis=0)), [0.5, 1], atol=0.005)


def test_columns_meet_by_name():
    Path("a.csv").write_text("time,x,y\n0,0,0\n1,1,1\n")
    Path("b.csv").write_text("time,y,z\n0,1,0\n1,0,1\n")
    picture = plot("a.csv b.csv")
    drawn = [[ink(picture, colour, panel)[0].any() for colour in (BLUE, ORANGE)] for panel in range(3)]
    assert drawn == [[True, False], [True, True], [False, True]]


@pytest.mark.parametrize("kind", ["rows", "cells"])
def test_a_gap_is_left_open_and_marked(kind):
    times = [t for t in range(101) if kind == "cells" or not 40 < t < 60]
    write("a.csv", times, ["" if 40 < t < 60 else 1 for t in times])
    trace, marks = ink(plot("a.csv"), BLUE)
    np.testing.assert_allclose(shares(~trace.any(axis=0)), [0.4, 0.6], atol=0.005)
    np.testing.assert_allclose(shares(marks), [0.4, 0.6], atol=0.005)


@pytest.mark.measures_memory
def test_one_spike_and_one_missing_cell_show_among_a_hundred_million_rows():
    with open("long.f32", "wb") as file:
        file.truncate(400_000_000)
        for row, value in [(25_000_000, 1), (75_000_000, np.nan)]:
            file.seek(4 * row)
            file.write(np.float32(value).tobytes())
    shell("/usr/bin/time -f %M -o peak gst-sig plot long.f32 --input-rate 1k -o out.png")
    assert int(Path("peak").read_text()) < 100 << 10
    picture = np.asarray(Image.open("out.png").convert("RGB")).astype(int)
    trace, marks = ink(picture, BLUE)
    np.testing.assert_allclose(shares(trace[:20].any(axis=0)), [0.25, 0.25], atol=0.005)
    np.testing.assert_allclose(shares(marks), [0.75, 0.75], atol=0.005)


def test_spectra_are_drawn_over_their_knots():
    knots = [*range(20), 100]
    rows = [["sample", "total", *knots], ["a", 9e9, *knots], ["b", 9e9, *knots]]
    Path("spectra.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    picture = plot("spectra.csv")
    assert len(frames(picture)) == 2
    trace, _ = ink(picture, BLUE)
    middle = trace[:, trace.shape[1] // 2]
    np.testing.assert_allclose(shares(middle), [0.5, 0.5], atol=0.02)


def test_columns_past_the_sixteenth_bring_a_warning():
    np.save("wide.npy", np.random.default_rng(0).random((5, 17)))
    assert "only 16 of 17 columns" in sig("plot wide.npy -o out.png").stderr
    assert "only 16" in error_of("plot wide.npy --strict -o strict.png", 1)
    assert names_in() == ["out.png", "wide.npy"]


@pytest.mark.parametrize(
    "values", [[5], [5, 5], ["", ""], [-1.7e308, 1.7e308], [5e-324, 0], ["inf", 1]], ids=str
)
def test_any_values_give_a_picture(values):
    write("a.csv", range(len(values)), values)
    assert len(frames(plot("a.csv"))) == 1


def test_names_stay_text_in_svg():
    Path("<i>.csv").write_text("time,</svg><script>&\n0,1\n1,2\n")
    sig(["plot", "<i>.csv", "-o", "out.svg"])
    tags = {node.tag.split("}")[1] for node in ElementTree.parse("out.svg").iter()}
    assert "path" in tags
    assert not tags & {"script", "i"}


def test_what_cannot_be_drawn_leaves_the_old_picture():
    shutil.copy(ROOT / "pipelines/samples/imu.csv", ".")
    np.save("bare.npy", np.zeros((4, 2)))
    Path("out.png").write_text("old")
    assert "--input-rate 2=R" in error_of("plot imu.csv bare.npy -o out.png", 1)
    assert "absent.csv" in error_of("plot imu.csv absent.csv -o out.png", 1)
    assert ".png or .svg" in error_of("plot imu.csv -o out.jpg", 2)
    assert Path("out.png").read_text() == "old"
    assert names_in() == ["bare.npy", "imu.csv", "out.png"]


def test_a_table_with_no_header_lies_under_its_result():
    Path("a.csv").write_text("0,1\n1,2\n2.5,3\n4,5\n")
    sig("resample a.csv --rate 2 --start 2 -o b.csv")
    picture = plot("a.csv b.csv")
    assert len(frames(picture)) == 1
    np.testing.assert_allclose(shares(ink(picture, ORANGE)[0].any(axis=0)), [0.5, 1], atol=0.005)


def test_a_coarse_grid_lies_over_its_spectra():
    shutil.copy(ROOT / "pipelines/samples/spectra.csv", ".")
    sig("regrid spectra.csv --count 5 -o coarse.csv")
    trace, _ = ink(plot("spectra.csv coarse.csv"), ORANGE)
    assert np.ptp(shares(trace.any(axis=0))) > 0.5


def test_empty_columns_of_a_wide_table_make_way():
    names = ",".join(f"c{i}" for i in range(20))
    Path("a.csv").write_text(f"time,{names}\n0{',' * 20}1\n1{',' * 20}1\n")
    picture = plot("a.csv")
    assert len(frames(picture)) == 1
    assert ink(picture, BLUE)[0].any()


def test_labels_of_large_values_are_not_cut_off():
    write("a.csv", range(3), [1750000000000000 + i for i in range(3)])
    assert (plot("a.csv")[:, :20] == 255).all()


def test_times_that_cannot_be_trusted_to_meet():
    write("local.csv", ["2025-07-01 00:00", "2025-07-01 01:00"], [1, 2])
    write("zoned.csv", ["2025-07-01 00:00+02:00", "2025-07-01 01:00+02:00"], [1, 2])
    assert "--timezone" in sig("plot local.csv zoned.csv -o out.png").stderr
    np.save("bare.npy", np.zeros((4, 2)))
    assert "no times for --time-offset" in error_of("plot bare.npy --time-offset 1=1s -o out.png", 1)


def peak(picture, colour, before=1.0):
    """Where a spectrum is highest, as shares of the axis and of the height below the top."""
    trace, _ = ink(picture, colour)
    trace[:, int(before * trace.shape[1]) :] = False
    top = np.flatnonzero(trace.any(axis=1))[0]
    return np.flatnonzero(trace[top]).mean() / trace.shape[1], top / len(trace)


def test_spectra_show_an_alias_at_its_frequency_and_level():
    times = np.arange(20_000) / 1000
    noise = np.random.default_rng(0).normal(0, 1e-3, len(times))
    write("a.csv", times, np.sin(2 * np.pi * 350 * times) + noise)
    sig("resample a.csv --rate 250 --method nearest -o aliased.csv")
    sig("resample a.csv --rate 250 --method sinc --start 2 --end 18 -o filtered.csv")
    picture = plot("a.csv aliased.csv --spectrum")
    np.testing.assert_allclose(peak(picture, BLUE), [350 / 500, 0], atol=0.02)
    np.testing.assert_allclose(peak(picture, ORANGE, 0.24), [100 / 500, 0], atol=0.02)
    assert peak(plot("a.csv filtered.csv --spectrum"), ORANGE, 0.24)[1] > 0.3


@pytest.mark.parametrize("flaw", ["jitter", "gap", "cells"])
def test_a_spectrum_of_uneven_rows_has_its_tone_in_place(flaw):
    random = np.random.default_rng(1)
    times = (np.arange(6000) + (flaw == "jitter") * random.uniform(-0.3, 0.3, 6000)) / 100
    times[3000:] += (flaw == "gap") * 1e6
    values = np.sin(2 * np.pi * 10 * times)
    write("a.csv", times, np.where((flaw == "cells") & (np.arange(6000) % 500 < 40), np.nan, values))
    assert peak(plot("a.csv --spectrum"), BLUE)[0] == pytest.approx(10 / 50, abs=0.005)


def test_a_complex_spectrum_has_two_sides():
    np.exp(-2j * np.pi * 0.25 * np.arange(50_000)).astype("c8").tofile("a.cf32")
    picture = plot("a.cf32 --input-rate 2M --spectrum")
    assert len(frames(picture)) == 1
    assert peak(picture, BLUE)[0] == pytest.approx(0.25, abs=0.005)


def test_spectra_at_far_different_rates_get_a_logarithmic_axis():
    np.random.default_rng(2).normal(size=100_000).tofile("a.f64")
    sig("resample a.f64 --input-rate 10k --rate 100 -o b.f64")
    trace, _ = ink(plot("a.f64 b.f64 --input-rate 1=10k --input-rate 2=100 --spectrum"), ORANGE)
    assert shares(trace.any(axis=0))[1] == pytest.approx(np.log(50 / 1.22) / np.log(5000 / 1.22), abs=0.02)


def test_a_spectrum_needs_rows():
    write("a.csv", range(3), range(3))
    assert "a.csv: a spectrum needs at least 8 rows" in error_of("plot a.csv --spectrum -o out.png", 1)
    write("a.csv", range(9), [5] * 9)
    assert len(frames(plot("a.csv --spectrum"))) == 1
