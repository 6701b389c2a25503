from pathlib import Path

import numpy as np
from product import error_of, sig


def info(line):
    lines = sig(f"info {line}").stdout.decode().splitlines()
    return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}


def test_a_table_with_a_gap_has_the_rate_of_its_median_step():
    times = [0, 20, 40, 60, 5000, 5020]
    Path("log.csv").write_text("state,Time [ms],x,y\n" + "".join(f"on,{t},1,2\n" for t in times))
    assert info("log.csv") == {
        "rows": "6",
        "columns": "2",
        "names": "x, y",
        "carried": "state",
        "type": "f64",
        "time": "Time [ms]",
        "unit": "ms",
        "span": "5.02 s",
        "rate": "50 Hz (median step 20 ms)",
        "jitter": "none",
        "gaps": "1, 4.94 s in all; the longest is 4.94 s, before line 6",
        "missing": "none",
    }


def test_jitter_is_the_deviation_of_the_steps_that_are_no_gaps():
    times = np.cumsum([0, *[9, 11] * 50, 500, 10])
    Path("log.csv").write_text("t_ms,x\n" + "".join(f"{t},1\n" for t in times))
    said = info("log.csv")
    deviation, rest = said["jitter"].split(" ", 1)
    np.testing.assert_allclose(float(deviation), 1000 * np.std([*[9, 11] * 50, 10]), rtol=1e-3)
    assert rest == "us (standard deviation; steps from 9 ms to 11 ms)"


def test_repeated_and_late_rows_and_missing_cells_are_counted():
    Path("log.csv").write_text("time,x,y,z\n0,1,,1\n1,1,NaN,1\n1,1,1,1\n3,,1,1\n2,1,1,1\n4,1,1,1\n")
    said = info("log.csv")
    assert (said["repeats"], said["late"], said["span"]) == ("1 row", "1 row", "4 s")
    assert said["missing"] == "3 cells (16.7%): 1 in column 'x', 2 in column 'y'"


def test_the_median_of_more_steps_than_are_kept():
    steps = np.random.default_rng(0).lognormal(14, 1, 400_000).astype("i8") + 1
    records = np.zeros(len(steps), "i8,u1")
    records["f0"] = steps.cumsum()
    records.tofile("log.u8")
    rate = float(info("log.u8 --stamped")["rate"].split()[0])
    np.testing.assert_allclose(rate, 1e9 / np.median(steps), rtol=1e-3)


def test_an_array_has_a_rate_only_if_it_is_given_one():
    np.save("iq.npy", np.zeros((70, 3), "c8"))
    assert info("iq.npy") == {"rows": "70", "columns": "3", "type": "cf32", "time": "none", "missing": "none"}
    assert info("iq.npy --input-rate 44.1k")["rate"] == "44100 Hz"


def test_no_rows_is_an_error():
    Path("empty.csv").touch()
    assert error_of("info empty.csv", 1).startswith("empty.csv: ")


def test_no_file_gives_the_backends():
    assert {line.split()[0].rstrip(":") for line in sig("info").stdout.decode().splitlines()} == {
        "cpu",
        "cuda",
    }


def test_the_time_is_the_one_that_resample_takes():
    Path("bare.csv").write_text("0,1\n1,2\n2,1\n")
    assert (info("bare.csv")["columns"], info("bare.csv")["rate"]) == ("1", "1 Hz (median step 1 s)")
    Path("spectra.csv").write_text("name,900,910\na,0,1\nb,1,2\n")
    assert info("spectra.csv")["time"] == "none"


def test_rows_are_sorted_as_resample_sorts_them():
    def of(times):
        Path("log.csv").write_text("time,x\n" + "".join(f"{t},1\n" for t in times))
        said = info("log.csv")
        return [said.get(name) for name in ("rate", "jitter", "gaps", "late")]

    assert of([0, 5, 1, 4, 2, 3, 6]) == ["1 Hz (median step 1 s)", "none", "none", "4 rows"]
    assert (
        of([*range(100, 110), *range(10)])[2]
        == "1, 1.51667 min in all; the longest is 1.51667 min, before line 2"
    )
    assert of([*range(2000, 3000), *range(1000)])[2] == "unknown, as rows are far out of order"


def test_repeated_stamps():
    Path("log.csv").write_text("time,x\n0,1\n0,1\n1,1\n1,1\n2,1\n")
    assert info("log.csv")["rate"] == "1 Hz (median step 1 s); 2 Hz on average, with the repeats"
    Path("log.csv").write_text("time,x\n1,1\n1,2\n1,3\n")
    assert info("log.csv")["repeats"] == "2 rows"
