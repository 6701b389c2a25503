"""Workbooks from two independent writers, and ones made by hand for what those never write."""

import datetime
import gzip
import zipfile
from pathlib import Path

import pytest
from product import error_of, launch, sig
from rough_input import damaged_copies, peak_mib, read_or_refuse

openpyxl = pytest.importorskip("openpyxl")
xlsxwriter = pytest.importorskip("xlsxwriter")

START = datetime.datetime(2026, 3, 1, 23, 59, 59)
ROWS = [
    ["time", "level, m", "ok", "note"],
    [START, 0.1, True, 'a, "b" & <c>'],
    [START + datetime.timedelta(seconds=1), None, False, "läuft\nweiter"],
    [START + datetime.timedelta(seconds=1.25), -2e-7, True, None],
]
TABLE = (
    'time,"level, m",ok,note\n2026-03-01T23:59:59,0.1,1,"a, ""b"" & <c>"\n'
    '2026-03-02T00:00:00,,0,"läuft\nweiter"\n2026-03-02T00:00:00.25,-2e-07,1,\n'
)


def text_of(flags="", name="a.xlsx"):
    done = sig(f"convert {name} {flags}")
    assert "warning" not in done.stderr
    return done.stdout.decode()


def write(rows, corner=(0, 0), formats=(), **options):
    with xlsxwriter.Workbook("a.xlsx", {"default_date_format": "dd/mm/yy hh:mm"} | options) as book:
        sheet = book.add_worksheet()
        styles = dict(enumerate(book.add_format({"num_format": code}) for code in formats))
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                sheet.write(corner[0] + y, corner[1] + x, cell, styles.get(x))


def parts_of(rows_xml, strings=""):
    def related(*targets):
        items = (
            f'<Relationship Id="{kind}" Type="http://a/{kind}" Target="{target}"/>'
            for kind, target in targets
        )
        return f"<Relationships>{''.join(items)}</Relationships>"

    return {
        "_rels/.rels": related(("officeDocument", "/xl/book.xml")),
        "xl/_rels/book.xml.rels": related(
            ("worksheet", "../S.xml"), ("sharedStrings", "/xl/t.xml"), ("styles", "f.xml")
        ),
        "xl/book.xml": '<workbook xmlns:r="a"><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>',
        "xl/t.xml": f"<sst>{strings}</sst>",
        "xl/f.xml": '<a><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts>'
        '<cellXfs><xf/><xf numFmtId="164"/></cellXfs></a>',
        "s.xml": '<x:worksheet xmlns:x="a"><x:dimension ref="A1"/>'
        f"<x:sheetData>{rows_xml}</x:sheetData></x:worksheet>",
    }


def save(parts, name="a.xlsx", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method, compresslevel=1) as archive:
        for part, text in parts.items():
            archive.writestr(part, text)


STRINGS = "<si><r><t>le</t></r><r><t>v_x0065_l</t></r><rPh><t>no</t></rPh></si>"
CELLS = (
    '<x:row><x:c t="inlineStr"><x:is><x:t>t</x:t></x:is></x:c><x:c t="s"><x:v>0</x:v></x:c></x:row>'
    '<row><c><v>0.10000000000000001</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>'
    '<row r="5"><c r="A5"><v>0.2</v></c><c t="str"><f>a</f><v>7</v></c></row>'
)


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}, {"use_zip64": True}])
def test_xlsxwriter(options):
    write(ROWS, **options)
    assert text_of() == TABLE


@pytest.mark.parametrize("options", [{}, {"write_only": True}, {"iso_dates": True}])
def test_openpyxl(options):
    book = openpyxl.Workbook(**options)
    sheet = book.create_sheet("Log", 0)
    for row in ROWS:
        sheet.append(row)
    book.save("a.xlsx")
    assert text_of() == TABLE


def test_a_title_above_a_table_that_is_not_in_the_corner():
    write([["Tank 7, as of", START], [], *ROWS], corner=(2, 27))
    assert text_of() == TABLE


def test_pipes_compressed_files_and_elements():
    write(ROWS)
    data = Path("a.xlsx").read_bytes()
    assert sig("convert - --input-format xlsx", input=data).stdout.decode() == TABLE
    Path("a.xlsx.gz").write_bytes(gzip.compress(data))
    assert text_of(name="a.xlsx.gz") == TABLE
    assert launch("filesrc location=a.xlsx ! sigxlsxparse ! sigcsvenc ! fdsink").stdout.decode() == TABLE


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        (14, 46000, "2025-12-09"),
        (14, 59, "1900-02-28"),
        (14, 61, "1900-03-01"),
        (14, 46000.5, "2025-12-09T12:00:00"),
        (22, 46000.999999999, "2025-12-10T00:00:00"),
        (21, 0.75, "18:00:00"),
        (20, 46000.25, "2025-12-09T06:00:00"),
        ("[h]:mm:ss", 1.5, "36:00:00"),
        ("mm:ss.000", 1.5 / 86400, "00:00:01.500"),
        ("[$-407]mmmm;@", 46000, "2025-12-09"),
        ('0.0 "days"', 2.5, "2.5"),
        ("0.0\\ \\m\\s", 2.5, "2.5"),
        ("[Red]0.00E+00_d", 2.5, "2.5"),
        ("0%", 0.25, "0.25"),
    ],
)
def test_the_format_of_a_cell_tells_a_date(code, value, text):
    write([["x", "n"], [value, 1]], formats=[code])
    assert text_of("--time none") == f"x,n\n{text},1\n"


def test_a_date_and_a_time_in_two_columns():
    write([["Date", "Time", "v"], [46000, 0.5, 1], [46001, 0, 2]], formats=[14, 21])
    assert text_of("--style plain").splitlines()[1:] == ["2025-12-09T12:00:00,1", "2025-12-10T00:00:00,2"]


def test_numbers_typed_as_text_with_a_decimal_comma():
    write([["t", "v"], [0.125, "1,5"], [1.125, 2.125]])
    assert text_of("--decimal comma --style plain") == "t,v\n0.125,1.5\n1.125,2.125\n"


def test_sheets_are_streams():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheets = [book.add_worksheet(name) for name in ("Hidden", "One", "Two & more", "Empty")]
        for number, sheet in enumerate(sheets[:3]):
            sheet.write_column(0, 0, ["v", number])
        sheets[1].activate()
        sheets[0].hide()
    assert text_of() == "v\n1\n"
    assert text_of("--stream 'Two & more'") == "v\n2\n"
    assert b"Two & more" in sig("info a.xlsx").stdout
    both = sig("align a.xlsx --stream One --stream 'Two & more' --input-rate 1 --rate 1")
    assert both.stdout.endswith(b"\n0,1,2\n")
    assert "'Hidden'" in error_of("convert a.xlsx --stream Three", 1)
    assert "'Empty' is empty" in error_of("convert a.xlsx --stream Empty", 1)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_prefixes_rich_text_errors_and_cells_without_a_place(method, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    save(parts_of(CELLS, STRINGS), method=method)
    assert text_of() == "t,level\n0.1,\n0.2,7\n"


def test_strings_keep_their_leading_zeros_and_escaped_characters():
    write([["v", "zip"], [1, "007"], [2, "12"]])
    assert text_of() == "v,zip\n1,007\n2,12\n"
    save(parts_of(CELLS, "<si><t>_x005F_x0041_ _xD83D__xDE00_ _xD83D_</t></si>"))
    assert text_of().startswith("t,_x0041_ \U0001f600 _xD83D_\n")


def test_a_formula_without_a_result():
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, 2], [3, "=A3"]]:
        book.active.append(row)
    book.save("a.xlsx")
    assert "cell B3: formulas with no stored result" in sig("convert a.xlsx").stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('<row><c t="s"><v>9</v></c></row>', "cell A1: it refers to string '9'"),
        ('<row r="2"/><row r="1"/>', "the row after row 2"),
        ('<row><c r="ZZZZ1"/></row>', "past column XFD"),
        ('<row/><c r="C1"><v>1</v></c><row/>', "cell C1: it is outside the rows"),
        ("<row><c></row>", "s.xml: its XML is damaged"),
        ("<a>" * 100, "nested too deeply"),
        ("<row><c><v>" + "1" * 2_000_000, "a cell of over 1 MiB"),
        ("<row><c><v>1</v></c></row><!--" + " " * 5_000_000, "over 4 MiB"),
    ],
    ids=range(8),
)
def test_a_bad_sheet(rows, cause):
    save(parts_of(rows))
    assert cause in error_of("convert a.xlsx", 1)


def test_a_bad_archive():
    parts = parts_of(CELLS, STRINGS)
    save(parts, method=zipfile.ZIP_STORED)
    data = Path("a.xlsx").read_bytes()
    size = data.rindex(b"PK\1\2") + 24
    for copy, cause in [
        (data[:-30], "cut off"),
        (data.replace(b">0.2<", b">0.3<"), "checksum"),
        (data[:size] + b"\1\0\0\0" + data[size + 4 :], "the 1 bytes that the archive states"),
        (data[:size] + b"\0\0\0\x70" + data[size + 4 :], "unpacks to over"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        (b"t,v\n0,1\n", "not an xlsx workbook"),
    ]:
        Path("a.xlsx").write_bytes(copy)
        assert cause in error_of("convert a.xlsx", 1)
    save(parts | {"xl/t.xml": '<!DOCTYPE a [<!ENTITY b "c">]><sst/>'})
    assert "DTD" in error_of("convert a.xlsx", 1)


@pytest.mark.measures_memory
def test_memory_is_flat():
    peaks = []
    for count in (10_000, 100_000):
        save(parts_of(f'<row><c><v>1</v></c><c t="str"><v>{"x" * 500}</v></c></row>' * count))
        peaks.append(peak_mib("convert a.xlsx --threads 2 --output-format csv -o /dev/null"))
    assert peaks[1] < peaks[0] + 25


def test_damaged_copies():
    parts = parts_of(CELLS + '<row><c s="1"><v>1.5</v></c><c t="b"><v>1</v></c></row>', STRINGS)
    save(parts)
    names = [f"a{i}.xlsx" for i in range(160)]
    for name, copy in zip(names, damaged_copies(Path("a.xlsx").read_bytes(), 80), strict=False):
        Path(name).write_bytes(copy)
    # The checksums would hide damage to the XML itself.
    for name, copy in zip(
        names[80:], damaged_copies("\0\0\0".join(parts.values()).encode(), 80), strict=True
    ):
        save(dict(zip(parts, copy.split(b"\0\0\0"), strict=False)), name)
    read_or_refuse(names)
