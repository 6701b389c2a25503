"""--stream, with the sheets of workbooks as the streams."""

import pytest
from product import error_of, sig

xlsxwriter = pytest.importorskip("xlsxwriter")


@pytest.fixture(autouse=True)
def books():
    """a.xlsx and b.xlsx. Each sheet's x rises from 0 to the value given, in two seconds."""
    for name, sheets in {"a": {"imu": 10, "gps": 20}, "b": {"imu": 30, "wind": 40}}.items():
        with xlsxwriter.Workbook(f"{name}.xlsx") as book:
            for title, last in sheets.items():
                sheet = book.add_worksheet(title)
                for row, cells in enumerate([("time", "x"), (0, 0), (1, last / 2), (2, last)]):
                    sheet.write_row(row, 0, cells)


@pytest.mark.parametrize(
    ("line", "names", "last"),
    [
        ("a.xlsx --stream gps --stream /imu", "gps.x,imu.x", "20,10"),
        (
            "a.xlsx b.xlsx --stream imu --stream gps --stream wind",
            "a.imu.x,gps.x,b.imu.x,wind.x",
            "10,20,30,40",
        ),
        ("a.xlsx b.xlsx --stream imu", "a.x,b.x", "10,30"),
        ("a.xlsx b.xlsx --stream gps", "a.x,b.x", "20,30"),
        ("a.xlsx b.xlsx --stream 2=wind --stream 1=imu", "a.x,b.x", "10,40"),
        ("a.xlsx --stream imu --stream gps --time-offset 2=1s", "imu.x,gps.x", "10,10"),
    ],
)
def test_align_takes_streams_as_inputs(line, names, last):
    lines = sig(f"align {line}").stdout.decode().splitlines()
    assert (lines[0], lines[-1]) == (f"time,{names}", f"2,{last}")


def test_a_flag_names_a_stream_of_its_file():
    with xlsxwriter.Workbook("c:d.xlsx") as book:
        for title, cells in {"first": ["time", 0], "clock": ["time", 0.5, 1.5], "knots": [1, 1.5]}.items():
            book.add_worksheet(title).write_column(0, 0, cells)
    assert sig("resample a.xlsx --like c:d.xlsx:clock --method linear").stdout.split()[1:] == [
        b"0.5,2.5",
        b"1.5,7.5",
    ]
    assert sig("regrid - --grid @c:d.xlsx:knots --header yes", input=b"1,2\n10,20\n").stdout.split() == [
        b"1,1.5",
        b"10,15",
    ]
    assert sig("knn a.xlsx --reference a.xlsx:gps -k 1").stdout.split()[-1] == b"2,1,0"
    assert "a.xlsx" in error_of("resample b.xlsx --like a.xlsx:gps -o a.xlsx --output-format csv", 2)


def test_info_lists_the_streams_or_describes_one():
    assert [line.split(b":")[0] for line in sig("info a.xlsx").stdout.splitlines()[:3]] == [
        b"streams",
        b"  imu",
        b"  gps",
    ]
    assert sig("info a.xlsx --stream gps").stdout.startswith(b"rows:    3\n")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("convert a.xlsx --stream wind", 1, "a.xlsx: there is no stream 'wind'; --stream takes 'imu', 'gps'"),
        ("align a.xlsx b.xlsx --stream imu --stream sun", 1, "there is no stream 'sun'"),
        ("align a.xlsx --stream imu", 2, "two or more inputs"),
        ("align a.xlsx --stream 2=imu", 2, "names file 2"),
        ("align ramp.csv ramp.csv --stream imu", 2, "this job reads csv"),
        ("resample a.xlsx --like b.xlsx:sun", 1, "no stream 'sun'; b.xlsx:NAME takes 'imu', 'wind'"),
        ("convert a.xlsx -o out/", 2, "choose another with --output-format"),
        ("align none.xlsx", 1, "none.xlsx: No such file"),
    ],
)
@pytest.mark.usefixtures("ramp")
def test_mistakes_name_their_cause(line, status, cause):
    assert cause in error_of(line, status)
