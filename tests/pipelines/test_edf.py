"""EDF, EDF+ and BDF."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from binary_files import Printed, check_damaged_copies, peak_kilobytes
from product import error_of, launch, sig

RNG = np.random.default_rng(0)
EEG = RNG.integers(-2048, 2048, (4, 100))
TEMPERATURE = RNG.integers(-2048, 2048, (4, 1))


def edf(signals, lists=None, kind="", bdf=False, **changes):
    """`signals` maps labels to digital samples, a row for each record. `lists` are their annotations."""
    size, limit = (3, 2**23) if bdf else (2, 2048)
    columns = [
        (label, "µV", -100, 300, -limit, limit - 1, samples.shape[1]) for label, samples in signals.items()
    ]
    parts = [
        samples.astype("<i4")[..., None].view("u1")[..., :size].reshape(len(samples), -1)
        for samples in signals.values()
    ]
    if lists:
        columns.append((f"{'EB'[bdf]}DF Annotations", "", -1, 1, -limit, limit - 1, 120 // size))
        parts.append(np.array([list(text.encode().ljust(120, b"\0")) for text in lists], "u1"))
    fields = {
        "version": "\xffBIOSEMI" if bdf else 0,
        "patient": "P7 F X X",
        "recording": "Startdate 24-APR-1989 X X X",
    }
    fields |= {"day": "24.04.89", "clock": "16.13.00", "size": 256 * (len(columns) + 1), "kind": kind}
    fields |= {"records": len(parts[0]), "duration": 1, "count": len(columns)} | changes
    widths = [8, 80, 80, 8, 8, 8, 44, 8, 8, 4]
    text = "".join(str(value).ljust(width) for value, width in zip(fields.values(), widths, strict=True))
    for index, width in [
        (0, 16),
        (None, 80),
        (1, 8),
        (2, 8),
        (3, 8),
        (4, 8),
        (5, 8),
        (None, 80),
        (6, 8),
        (None, 32),
    ]:
        text += "".join(("" if index is None else str(column[index])).ljust(width) for column in columns)
    return text.encode("latin-1") + np.hstack(parts).tobytes()


def physical(digital, limit=2048):
    return (digital.ravel() + limit) * 400 / (2 * limit - 1) - 100


def save(data, name="a.edf"):
    Path(name).write_bytes(data)
    return name


def keeping(onsets):
    return [f"+{onset}\x14\x14\0" for onset in onsets]


def annotated(kind="EDF+C", onsets=(0.25, 1.25, 2.25, 3.25)):
    lists = keeping(onsets)
    lists[0] += "+3.5\x150.25\x14Apnoe, spät\x14Arousal\x14\0"
    lists[3] += "+0.5\x14Lights off\x14\0"
    return edf({"EEG": EEG, "Temp": TEMPERATURE}, lists, kind)


ANNOTATIONS = [["3.5", "0.25", "Apnoe, spät"], ["3.5", "0.25", "Arousal"], ["0.5", "", "Lights off"]]


def close(got, want, tolerance=1e-10):
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


def test_the_signals_of_one_rate_are_a_stream():
    data = edf({"EEG": EEG, "Temp": TEMPERATURE, "EEG ": -EEG, "": EEG})
    got = Printed(f"convert {save(data)} --stream 100Hz")
    assert got.names == ["time", "EEG", "EEG (2)", "signal 4"]
    assert not got.warnings
    assert got.text("time")[101] == "1989-04-24T16:13:01.01"
    close([got["EEG"], got["EEG (2)"]], [physical(EEG), physical(-EEG)])
    assert Printed("convert - --input-format edf --stream 100Hz", input=data).rows == got.rows
    assert "'100Hz', '1Hz'" in error_of("convert a.edf", 1)
    assert b"Temp" in sig("info a.edf").stdout
    both = Printed("align a.edf --rate 1 --method previous")
    close([both["EEG"], both["Temp"]], [physical(EEG[:, 0]), physical(TEMPERATURE)])


@pytest.mark.parametrize(
    ("changes", "flags", "second_time"),
    [
        ({"day": "01.02.03"}, "", "2003-02-01T16:13:01"),
        (
            {"day": "01.02.yy", "kind": "EDF+C", "recording": "Startdate 01-FEB-2090"},
            "",
            "2090-02-01T16:13:01",
        ),
        ({"duration": "0,5", "records": -1}, "--elapsed", "0.5"),
        ({"duration": 30, "clock": "16:13:45"}, "--timezone Europe/Berlin", "1989-04-24T16:14:15+02:00"),
        ({}, "--input-rate 4 --select Temp", "0.25"),
    ],
)
def test_times(changes, flags, second_time):
    got = Printed(f"convert {save(edf({'Temp': TEMPERATURE}, **changes))} {flags}")
    assert got.text("time")[1] == second_time
    assert len(got.rows) == 4
    assert not got.warnings


def test_annotations_are_a_stream():
    got = Printed(f"convert {save(annotated())} --stream annotations --elapsed")
    assert got.names == ["time", "duration", "annotation"]
    assert sorted([f"{float(row[0]):g}", *row[1:]] for row in got.rows) == sorted(ANNOTATIONS)
    dated = Printed("convert a.edf --stream annotations --where annotation=Arousal")
    assert dated.text("time") == ["1989-04-24T16:13:03.500000000"]
    close(Printed("convert a.edf --stream 1Hz --elapsed")["time"], [0.25, 1.25, 2.25, 3.25])
    hypnogram = edf({}, ["+0\x14\x14\0+0\x1530\x14W\x14\0+30\x1560\x14N1\x14\0"], "EDF+C", duration=0)
    assert Printed(f"convert {save(hypnogram)}").text("annotation") == ["W", "N1"]


@pytest.mark.parametrize("result", ["b.edf", "b.bdf"])
@pytest.mark.parametrize(
    ("kind", "onsets"), [("EDF+C", (0.25, 1.25, 2.25, 3.25)), ("EDF+D", (0, 1, 7.503, 8.503))]
)
def test_a_copy_keeps_values_times_and_annotations(kind, onsets, result):
    source = Printed(f"convert {save(annotated(kind, onsets))} --stream 100Hz --elapsed")
    close(source["time"], np.add.outer(onsets, np.arange(100) / 100).ravel())
    assert "warning" not in sig(f"convert a.edf --stream 100Hz -o {result}").stderr
    written = Path(result).read_bytes()
    assert written[8:16] == b"P7 F X X"
    assert written[193:197] == kind[1:].encode()
    assert b"uV      " in written
    assert Printed(f"convert {result} --elapsed").rows == source.rows
    notes = [sorted(Printed(f"convert {name} --stream annotations").rows) for name in ("a.edf", result)]
    assert notes[0] == notes[1]


def test_align_keeps_the_annotations():
    sig(f"align {save(annotated())} --rate 100 --method previous --span all -o b.edf")
    notes = [sorted(Printed(f"convert {name} --stream annotations").rows) for name in ("a.edf", "b.edf")]
    assert notes[0] == notes[1]
    assert "has a stream of annotations too" in sig("align a.edf").stderr
    assert "annotations are left out" in sig("align a.edf --time-offset 1=1s -o c.edf").stderr


def test_info_lists_annotations_only_if_there_are_any():
    for last, is_listed in [("", False), ("+3\x14Late\x14\0", True)]:
        *lists, end = keeping(range(4))
        save(edf({"EEG": EEG}, [*lists, end + last], "BDF+C", bdf=True), "a.bdf")
        assert (b"annotations" in sig("info a.bdf").stdout) == is_listed


def test_a_gap_stays_a_gap_at_a_new_rate():
    save(annotated("EDF+D", (0, 1, 60, 61)))
    sig("resample a.edf --stream 100Hz --rate 50 --method previous --max-gap 1s -o b.edf")
    got = Printed("convert b.edf --elapsed")
    close(got["time"], np.add.outer([0, 1, 60, 61], np.arange(50) / 50).ravel())
    close(got["EEG"], physical(EEG)[::2])


def test_a_part_of_a_recording_gets_its_own_start_and_whole_records():
    save(annotated())
    line = "resample a.edf --stream 100Hz --rate 20 --method previous --elapsed --start 2.5 -o b.edf"
    assert "the last row is repeated 5 times" in sig(line).stderr
    got = Printed("convert b.edf")
    assert got.text("time")[0] == "1989-04-24T16:13:02.50"
    assert len(got.rows) == 40
    close(got["EEG"][:35], physical(EEG)[225::5])
    assert Printed("convert b.edf --stream annotations").text("time") == ["1989-04-24T16:13:03.500000000"] * 2


def test_a_bdf_status_is_a_trigger_in_its_low_16_bits():
    deep, codes = RNG.integers(-(2**23), 2**23, (2, 100)), np.zeros((2, 100), int)
    codes[1, 33] = 40_000
    save(edf({"A1": deep, "Status": codes - 0x6F0000}, kind="24BIT", bdf=True), "a.bdf")
    got = Printed("convert a.bdf")
    close([got["A1"], got["Status"]], [physical(deep, 2**23), codes.ravel()])
    assert "trigger" in sig("resample a.bdf --rate 10 -o b.bdf").stderr
    assert sorted(Printed("convert b.bdf")["Status"]) == [0] * 19 + [40_000]
    assert "24 bits to 16" in sig("convert a.bdf -o c.edf").stderr
    narrowed = Printed("convert c.edf")
    close([narrowed["A1"], narrowed["Status"]], [got["A1"], got["Status"]], 400 / 65535)


def test_a_pipeline_copies_a_file():
    data = edf({"EEG": EEG}).replace(b"\xb5V", b"uV")
    launch(f"filesrc location={save(data)} ! sigedfparse ! sigedfenc ! filesink location=b.edf")
    assert Path("b.edf").read_bytes() == data


@pytest.mark.usefixtures("ramp")
def test_what_edf_cannot_hold():
    assert "only from EDF or BDF" in error_of("convert ramp.csv -o b.edf", 1)
    save(edf({"EEG": EEG, "EOG": EEG + 1}))
    assert "is missing" in error_of(
        "convert a.edf --missing " + Printed("convert a.edf").rows[7][1].join("''") + " -o b.edf", 1
    )
    assert "clipped" in sig("resample a.edf --rate 1 --method sum -o b.edf").stderr


WHOLE = edf({"EEG": EEG})
FAULTS = {
    "no EDF or BDF file": b"time,x\n0,1\n",
    "cut off within its header": WHOLE[:300],
    "claims 4 data records, and it holds 3": WHOLE[:-1],
    "claims 99999999 data records": edf({"EEG": EEG}, records=99999999),
    "it claims 256 bytes": edf({"EEG": EEG}, size=256),
    "the number of signals is '-1'": edf({"EEG": EEG}, count=-1),
    "have no rate": edf({"EEG": EEG}, duration=0),
    "physical maximum of 'EEG' is 'abc'": WHOLE.replace(b"300 ", b"abc ", 1),
    "data record 3: it starts at 5 s": edf({"EEG": EEG}, keeping([0, 1, 5, 6]), "EDF+C"),
    "data record 2: an annotation has '+x'": edf({"EEG": EEG}, keeping([0, "x", 2, 3]), "EDF+C"),
    "data record 4: it does not state its time": edf({"EEG": EEG}, [*keeping([0, 1, 2]), ""], "EDF+D"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause):
    said = error_of(f"convert {save(FAULTS[cause])} -o b.csv", 1)
    assert said.startswith("a.edf")
    assert cause in said


@pytest.mark.parametrize(
    ("data", "rows", "warning"),
    [
        (edf({"EEG": EEG}, records=-1)[:-1], 300, "199 bytes"),
        (edf({"EEG": EEG}, records=2), 200, "400 bytes"),
        (edf({"EEG": EEG}, day="00.00.00"), 400, "start is not valid"),
        (WHOLE.replace(b"300 ", b"-100", 1), 400, "empty range"),
    ],
    ids=["unfinished", "longer", "anonymized", "uncalibrated"],
)
def test_a_flaw_that_leaves_the_samples_whole_is_a_warning(data, rows, warning):
    got = Printed(f"convert {save(data)}")
    assert len(got.rows) == rows
    assert warning in got.warnings


@pytest.mark.parametrize("kind", ["EDF+C", "EDF+D"])
def test_damaged_copies(kind):
    lists = [text + "+1\x152\x14note\x14\0" for text in keeping(range(4))]
    check_damaged_copies(edf({"EEG": EEG[:, :3]}, lists, kind), "a.edf", "convert a.edf -o b.bdf", 30)


@pytest.mark.measures_memory
def test_memory_does_not_grow_with_the_recording():
    peaks = []
    for records in (100, 1000):
        save(edf({f"E{i}": np.zeros((records, 1000), "i2") for i in range(8)}))
        peaks.append(peak_kilobytes("convert a.edf -o b.edf"))
    assert peaks[1] < peaks[0] + 8000


@pytest.mark.parametrize("kind", ["EDF", "EDFPLUS", "BDF", "BDFPLUS"])
def test_pyedflib_writes_the_source_and_reads_the_result(kind):
    pyedflib = pytest.importorskip("pyedflib")
    source, result, limit = f"a.{kind[:3]}", f"b.{kind[:3]}", 2**15 if kind[0] == "E" else 2**23
    ranges = {"physical_min": -250.5, "physical_max": 500, "digital_min": -limit, "digital_max": limit - 1}
    rates = {"Fp1": 256, "SpO2": 2, "Fp2": 256}
    with pyedflib.EdfWriter(source, 3, getattr(pyedflib, "FILETYPE_" + kind)) as writer:
        writer.setSignalHeaders(
            [
                {"label": name, "dimension": "uV", "sample_frequency": rate, **ranges}
                for name, rate in rates.items()
            ]
        )
        writer.setStartdatetime(datetime(2024, 2, 29, 23, 59, 58))
        writer.writeSamples([RNG.uniform(-200, 200, 20 * rate) for rate in rates.values()])
        for i in range(20 if kind.endswith("PLUS") else 0):
            writer.writeAnnotation(19 + i / 32, i or -1, f"Reiz {i} ü")
    sig(f"resample {source} --stream 256Hz --rate 64 --method previous -o {result}")
    with pyedflib.EdfReader(source) as theirs, pyedflib.EdfReader(result) as ours:
        assert np.array_equal(Printed(f"convert {source} --stream 256Hz")["Fp2"], theirs.readSignal(2))
        assert np.array_equal(ours.readSignal(1), theirs.readSignal(2)[::4])
        assert ours.getSignalHeader(1) == theirs.getSignalHeader(2) | {"sample_frequency": 64}
        assert (ours.filetype, ours.getHeader()) == (theirs.filetype, theirs.getHeader())
        assert all(map(np.array_equal, ours.readAnnotations(), theirs.readAnnotations()))
    sig(f"resample {source} --stream 256Hz --rate 64 --elapsed --start 2.5 -o {result}")
    with pyedflib.EdfReader(result) as ours:
        assert ours.getStartdatetime().replace(microsecond=0) == datetime(2024, 3, 1)
        assert ours.starttime_subsecond == 5_000_000


def test_units_reach_a_netcdf_file():
    netcdf = pytest.importorskip("netCDF4")
    save(annotated())
    sig("convert a.edf --stream 100Hz -o a.nc")
    with netcdf.Dataset("a.nc") as file:
        assert "µV" in [getattr(variable, "units", "") for variable in file.variables.values()]
