"""Each column has a type, and integers of up to 64 bits stay exact."""

import random
from pathlib import Path

import numpy as np
import pytest
from product import error_of, launch, sig

BIG = 2**53 + 1
MANY = 150_000  # Rows, which reach past the first MiB.


def save(header, rows, name="in.csv"):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def column(line, name, **options):
    header, *rows = (text.split(",") for text in sig(line, **options).stdout.decode().splitlines())
    return [row[header.index(name)] for row in rows]


def integers(count, bits, missing=0.0):
    dice = random.Random(bits)
    return [
        "" if dice.random() < missing else dice.choice([-1, 1]) * dice.getrandbits(dice.choice([8, bits]))
        for _ in range(count)
    ]


def test_convert_keeps_every_integer():
    cells = [2**63 - 1, -(2**63), 2**64 - 1, 10**16, BIG, 0, "", 0.5, *integers(MANY, 63)]
    save("t,v,n", [(i, 0.5, cell) for i, cell in enumerate(cells)])
    assert column("convert in.csv", "n") == [str(cell) for cell in cells]


def test_a_newest_first_table_keeps_its_integers():
    cells = integers(50, 63)
    save("t,n", reversed(list(enumerate(cells))))
    assert column("convert in.csv", "n") == [str(cell) for cell in cells]


@pytest.mark.parametrize(("method", "reduce"), [("sum", sum), ("min", min), ("max", max)])
def test_bins_are_exact(backend, method, reduce):
    cells = [BIG + 1, BIG, BIG + 2, *integers(MANY - 3, 58, missing=0.3)]
    save("t,v,n", [(i, 0.5, cell) for i, cell in enumerate(cells)])
    bins = [[cell for cell in cells[i : i + 3] if cell != ""] for i in range(0, MANY, 3)]
    got = column(f"resample in.csv --every 3s --method {method} --backend {backend}", "n")
    assert got == [str(reduce(cells)) if cells else "" for cells in bins]


@pytest.mark.parametrize(
    "others", ["--method {}", "--method linear --column-method n={}", "--method {} --by k"]
)
def test_increase_median_and_std_read_every_digit(others):
    steps = [1, 4, 7, 9, 10, 11, 20]
    cells = [5, 6, 7, *(2**60 + step for step in steps)]
    save("t,k,v,n", [(i, "a", 0.5, cell) for i, cell in enumerate(cells)])

    def bins(method):
        return column(f"resample in.csv --every 3s {others.format(method)}", "n")

    assert bins("increase") == [str(2**60 + 1 - 5), "8", "11", "0"]
    assert bins("median") == ["6", *(str(2**60 + step) for step in (4, 10, 20))]
    assert bins("std") == ["1", "3", "1", ""]


def test_a_sum_of_short_integers_is_exact_past_53_bits():
    save("t,n", [(i, 2**50 + 1) for i in range(99)])
    assert column("resample in.csv --every 1h --method sum", "n") == [str(99 * (2**50 + 1))]


def test_a_sum_that_overflows_is_an_error_whose_remedy_works():
    save("t,n", enumerate([0, 2**63 - 1, 2**63 - 1, -(2**63) + 1, 2**63 - 1, 1]))
    assert "the bin at 4 s: the sum of column 'n' overflows" in error_of(
        "resample in.csv --every 4s --method sum", 1
    )
    assert float(column("resample in.csv --every 4s --method sum --output-type f64", "n")[1]) == 2.0**63


@pytest.mark.parametrize(
    "flags", ["--method previous", "--method sinc --column-method n=previous", "--method nearest --live yes"]
)
def test_picks_are_exact(backend, flags):
    cells = integers(200, 63)
    save("t,v,n", [(4 * i, 0.5, cell) for i, cell in enumerate(cells)])
    save("t", [(4 * i + 1,) for i in range(199)], "times.csv")
    target = "--like times.csv" if "nearest" in flags else "--every 4s"
    got = column(f"resample in.csv {target} {flags} --backend {backend}", "n")
    assert len(got) >= 199
    assert got == [str(cell) for cell in cells[: len(got)]]


def test_align_is_exact(backend):
    first, second = integers(40, 62), integers(40, 63)
    save("t,a", enumerate(first), "a.csv")
    save("t,v,b", [(i, 0.5, cell) for i, cell in enumerate(second)], "b.csv")
    line = f"align a.csv b.csv --rate 1 --method previous --backend {backend}"
    assert (column(line, "a"), column(line, "b")) == (
        [str(cell) for cell in first],
        [str(cell) for cell in second],
    )


def test_regrid_picks_are_exact_and_keep_the_columns_beside_them(backend):
    save("n,1,2,3", [(BIG, BIG + 2, "", 7), (5, -BIG, BIG + 4, 8)])
    done = sig(f"regrid in.csv --grid 1,2.5,3 --method previous --backend {backend}")
    assert done.stdout.decode() == f"n,1,2.5,3\n{BIG},{BIG + 2},{BIG + 2},7\n5,{-BIG},{BIG + 4},8\n"


def test_whole_numbers_give_floats_when_interpolated_and_keep_a_late_fraction():
    save("t,n", [*((i, i % 2) for i in range(MANY)), (MANY, 0.25)])
    assert column("resample in.csv --rate 2 --method linear", "n")[:3] == ["0", "0.5", "1"]
    assert column("resample in.csv --rate 1 --method previous", "n")[-1] == "0.25"
    assert column("resample in.csv --every 1000d --method sum", "n") == [str(MANY // 2 + 0.25)]


def test_long_identifiers_are_labels_unless_declared_or_alone():
    save("t,v,n", [(i, 0.5, BIG + 2 * i) for i in range(4)])
    line = "resample in.csv --every 4s --method sum"
    assert column(line, "n") == [str(BIG)]
    assert (
        column(f"{line} --column-type n=i64", "n") == column(f"{line} --select n", "n") == [str(4 * BIG + 12)]
    )


def test_declared_types_override_the_first_rows():
    save("t,a,b,c", [(0, "007", BIG, "x"), (1, "008", 5, "y"), (2, "009", 6, 3)])
    done = sig("convert in.csv --column-type a=text --column-type b,c=f64")
    assert done.stdout.decode() == f"t,a,b,c\n0,007,{BIG - 1},\n1,008,5,\n2,009,6,3\n"
    assert "--column-type takes" in error_of("convert in.csv --column-type a=int", 2)


@pytest.mark.parametrize(("early", "late"), [("", "ALARM 7"), (5, 10**23 + 1)])
def test_a_late_cell_that_does_not_fit_stops_the_run_with_a_remedy(early, late):
    save("t,v,extra", [*((i, 0.25, early) for i in range(MANY)), (MANY, 0.25, late)])
    error = error_of("convert in.csv", 1)
    assert f"line {MANY + 2}:" in error
    assert "--column-type '#3=text'" in error
    assert column("convert in.csv --column-type '#3=text'", "extra")[-1] == str(late)


@pytest.mark.parametrize("late", [("OVER", 1), (1, "stray")])
def test_late_words_among_numbers_are_missing(late):
    save(
        "t,v,extra",
        [*((i, 0.25, "") for i in range(MANY)), *((MANY + i, 0.25, cell) for i, cell in enumerate(late))],
    )
    assert "is no number" in sig("convert in.csv").stderr


def test_numbers_and_one_repeated_word_are_numeric():
    save("t,a,b", [(0, 1, 1), (1, "MM", "x"), (2, "MM", "y"), (3, "MM", "x"), (4, 5, 5)])
    assert sig("resample in.csv --rate 1").stdout == b"t,a,b\n0,1,1\n1,2,x\n2,3,y\n3,4,x\n4,5,5\n"


def test_digits_round_measurements_but_not_long_integers():
    save("t,a,b", [(0, 12345, BIG), (1, 1, 12345)])
    assert sig("convert in.csv --digits 2").stdout.decode() == f"t,a,b\n0,1.2e+04,{BIG}\n1,1,12345\n"


@pytest.mark.parametrize("dtype", ["?", "<u4", ">i8", "<i8", "<u8"])
def test_an_array_keeps_its_dtype_where_its_values_are_kept(backend, dtype):
    values = np.random.default_rng(1).integers(0, 2**64, (60, 3), "u8")
    values = (values % 2 if dtype == "?" else values).astype(dtype)
    np.save("in.npy", values)
    for line, wanted in [
        ("convert", values),
        ("resample --ratio 2/1 --method previous", values.repeat(2, 0)),
        ("resample --ratio 1/3 --method max", values.reshape(-1, 3, 3).max(1)),
        ("regrid --grid 2,0.2 --method nearest", values[:, [2, 0]]),
    ]:
        sig(f"{line} in.npy --backend {backend} -o out.npy")
        got = np.load("out.npy")
        assert got.dtype == values.dtype.newbyteorder("=")
        assert got.tolist() == wanted.tolist(), line
    sig("resample in.npy --ratio 2/1 --method linear -o out.npy")
    assert np.load("out.npy").dtype.kind == ("b" if dtype == "?" else "f")


def test_a_table_of_long_integers_gives_int64_and_one_of_short_ones_f64():
    for cells, dtype in [([BIG, 3], "i8"), ([2, 3], "f8")]:
        save("a,b", [(1, cells[0]), (0, cells[1])])
        sig("convert in.csv -o out.npy")
        assert np.load("out.npy").dtype == dtype
        assert np.load("out.npy")[:, 1].tolist() == cells


@pytest.mark.parametrize("output", ["out.npy", "out.raw", "out.ply"])
def test_no_file_rounds_an_integer_unasked(output):
    save("a,b", [(0.5, 3), (0.5, BIG)])
    assert "line 3: column 'b' has an integer with more digits" in error_of(f"convert in.csv -o {output}", 1)
    assert "are rounded to f64" in sig(f"convert in.csv --output-type f64 -o {output}").stderr


def test_a_missing_cell_cannot_go_into_an_integer_array():
    np.save("in.npy", np.arange(4))
    line = "regrid in.npy --grid 1,9 --method previous -o out.npy"
    assert "--output-type f64" in error_of(line, 1)
    sig(f"{line} --output-type f64")
    assert np.isnan(np.load("out.npy")).tolist() == [False, True]


def test_long_integers_pass_from_element_to_element():
    save("t,n", enumerate([BIG, 1, BIG + 2, 1]))
    line = "filesrc location=in.csv ! sigcsvparse ! sigresample every=2s method=sum ! queue"
    line += " ! sigresample every=4s method=max"
    assert launch(f"{line} ! sigcsvenc ! fdsink").stdout.decode() == f"t,n\n0,{BIG + 3}\n"


def test_rows_with_equal_times_give_their_exact_mean():
    save("t,n", [(0, 2**60 + 127), (0, 2**60 + 129), (1, 1)])
    assert column("resample in.csv --rate 1 --method previous", "n") == [str(2**60 + 128), "1"]


def test_an_overflow_outside_the_wanted_times_does_no_harm():
    save("t,n", enumerate([2**63 - 1, 2**63 - 1, BIG, 2]))
    assert column("resample in.csv --every 2s --method sum --start 2", "n") == [str(BIG + 2)]


def test_missing_matches_one_integer_and_not_its_neighbours():
    cells = [2**63 - 1, 2**63 - 2, 5]
    save("n", [(cell,) for cell in cells])
    np.save("in.npy", cells)
    for given, name in [("in.csv", "n"), ("in.npy", "column1")]:
        assert column(f"convert {given} --missing {cells[0]} --style plain", name) == [
            '""',
            str(cells[1]),
            "5",
        ]


def test_unsigned_integers_from_a_table_give_uint64():
    save("a,b", [(2**63, 1), (5, 2)])
    sig("convert in.csv -o out.npy")
    assert np.load("out.npy").tolist() == [[2**63, 1], [5, 2]]


def test_regrid_and_deform_keep_the_integers_that_they_do_not_touch():
    ids = [1700000000000000256, 1700000000000000257, 5]
    save("n,1,2", [(cell, 0, 1) for cell in ids])
    assert column("regrid in.csv --count 3", "n") == [str(cell) for cell in ids]
    save("x,y,z,n", [(0.5, 0, 0, cell) for cell in ids])
    np.save("graph.npy", [[x, 0, 0, *np.eye(3).flat, 0, 0, 2] for x in range(4)])
    assert column("deform in.csv --graph graph.npy --column-type n=i64", "n") == [str(cell) for cell in ids]
