"""JSON lines, and serial lines such as ax:1.2,ay:3."""

import csv
import gzip
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
from product import error_of, launch, sig
from rough_input import damaged_copies, peak_mib, read_or_refuse
from test_live import lines_of, rest_of, running


def converted(text, name="a.jsonl", flags=""):
    Path(name).write_bytes(text.replace("|", "\n").encode())
    done = sig(f"convert {name} {flags}")
    return done.stdout.decode().replace("\n", "|").removesuffix("|"), done.stderr


def objects(line):
    def refuse(word):
        raise ValueError(word)

    return [
        json.loads(text, parse_constant=refuse)
        for text in sig(line + " --output-format jsonl").stdout.splitlines()
    ]


@pytest.mark.parametrize(
    ("lines", "table"),
    [
        ('{"t":0,"a":{"b":1,"c":[2,{"d":3}]}}|{"a":{"c":[4]},"t":1}', "t,a.b,a.c.0,a.c.1.d|0,1,2,3|1,,4,"),
        (
            '{"t":0,"gps":null,"e":[],"o":{}}|{"t":1,"gps":{"lat":5}}|{"t":2,"gps":null}',
            "t,gps.lat|0,|1,5|2,",
        ),
        ('{"a":true,"b":NaN,"c":-Infinity}|{"a":false,"b":1E+2,"c":-0.5e-1}', "a,b,c|1,,-inf|0,100,-0.05"),
        ('\ufeff { "t" : 0 , "v" : [ 1 , 2 ] }\r|\r|\t{"t":1,"v":[3,4]} \r|', "t,v.0,v.1|0,1,2|1,3,4"),
        ('[|{"a":1},|{"a":2}|]', "a|1|2"),
        ("[0,1,2]|[0,1,2]|[3,4,5]", "0,1,2|0,1,2|0,1,2|3,4,5"),
        ('{"v":"1.5","s":"#a"}|{"v":2,"s":"s"}', "v,s|1.5,#a|2,s"),
        ('{"v":"NaN"}|{"v":2.50}|{"v":"NA"}', 'v|""|2.5|""'),
        ('{"t":"0","v":"1.50"}|{"t":"1","v":"2"}', "t,v|0,1.5|1,2"),
        ('{"s":"#a","v":1}|{"s":"s","v":2}', 's,v|"#a",1|s,2'),
        ('{"v":1}|{}|{"v":null}|{"v":2}', 'v|1|""|""|2'),
        (
            '{"t":1767225600.123456789,"v":1}|{"t":1767225601.000000001,"v":2}',
            "t,v|1767225600.123456789,1|1767225601.000000001,2",
        ),
    ],
)
def test_keys_become_columns(lines, table):
    got, notes = converted(lines)
    assert got == table
    assert "warning" not in notes


def test_strings_stay_strings():
    columns = {
        "t": [0, 1],
        "zip": ["007", "1e3"],
        "land": ["NA", "NA"],
        "version": ["1.10", "2"],
        "v": [1, 2],
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    Path("a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert objects("convert a.jsonl") == rows
    assert "column 'version' holds numbers, but its type is text" in sig("resample a.jsonl --rate 2").stderr
    assert objects("convert a.jsonl --column-type version=f64")[0]["version"] == 1.1


@pytest.mark.parametrize("ascii_only", [True, False])
def test_strings_keep_every_character(ascii_only):
    notes = [
        'a, "b"',
        "two\nlines\r\n1,2,3",
        " pad\t",
        "läuft \U0001f600 \u2028",
        "back\\slash/\x01",
        "{[:]}",
    ]
    rows = [{"t": i, 'k"ü': i + 0.5, "note": note} for i, note in enumerate(notes)]
    Path("a.ndjson").write_text("".join(json.dumps(row, ensure_ascii=ascii_only) + "\n" for row in rows))
    assert objects("convert a.ndjson") == rows
    assert [
        row["note"] for row in csv.DictReader(io.StringIO(sig("convert a.ndjson").stdout.decode(), ""))
    ] == notes


@pytest.mark.parametrize(
    "bad",
    [
        '{"t":1,"v":}',
        '{"t":1,"v":1}x',
        '{"t":1,"v":"a',
        "12",
        '{"t": ',
        '{"t":1,"v":1.}',
        '{"t":1,}',
        '{"v":"\\u12"}',
        "[" * 100_000,
    ],
    ids=lambda bad: bad[:16],
)
def test_a_bad_line_is_an_error_unless_it_is_the_last(bad):
    Path("a.jsonl").write_text('{"t":0,"v":1}\n\n' + bad + '\n{"t":2,"v":3}\n')
    assert error_of("convert a.jsonl", 1).startswith("a.jsonl: line 3: it ")
    got, notes = converted('{"t":0,"v":1}|' + bad)
    assert got == "t,v|0,1"
    assert "line 2: the last row is dropped" in notes


def test_keys_that_first_appear_late():
    text = (
        "".join(f'{{"t":{i},"pad":"{"x" * 200}","v":1}}\n' for i in range(12_000))
        + '{"t":12000,"n":7,"s":"on"}\n'
    )
    Path("a.jsonl").write_text(text)
    Path("a.jsonl.gz").write_bytes(gzip.compress(text.encode(), 1))
    for name in ("a.jsonl", "a.jsonl.gz"):
        lines = sig(f"convert {name} --select v,n,s").stdout.splitlines()
        assert (len(lines), lines[0], lines[-1]) == (12_002, b"t,v,n,s", b"12000,,7,on")
    piped = "convert - --input-format jsonl --live no"
    assert (
        "line 12001 (the first of 2): 'n' is not in the first lines" in sig(piped, input=text.encode()).stderr
    )
    assert sig(piped + " --column-type n=f64 --column-type s=text", input=text.encode()).stdout.endswith(
        b"12000,,,7,on\n"
    )


def test_keys_that_never_repeat_are_refused():
    Path("a.jsonl").write_text("".join(f'{{"k{i}":1}}\n' for i in range(30_000)))
    assert "30000 keys" in error_of("convert a.jsonl", 1)


def test_what_is_written():
    Path("a.csv").write_text(
        "Datum;Zeit;v;n;v;s\n24.12.2026;10:00:00;1,5;4611686018427387905;inf;a\n24.12.2026;10:00:01;2;-3;;\n"
    )
    first, second = objects("convert a.csv --timezone Europe/Berlin")
    assert list(first.values()) == ["2026-12-24T10:00:00+01:00", 1.5, 2**62 + 1, math.inf, "a"]
    assert list(second.items())[1:] == [("v", 2.0), ("n", -3), ("v_2", None), ("s", None)]
    assert isinstance(second["v"], float)
    np.save("a.npy", np.array([1 + 2j]))
    assert objects("convert a.npy --input-rate 1") == [{"time": 0, "column1.re": 1, "column1.im": 2}]


def test_a_table_comes_back_whole_through_the_elements():
    text = 'time,v,note\n2026-01-01T00:00:00.000000001Z,inf,"a, ""b"""\n2026-01-01T00:00:07.000000000Z,,c\n'
    Path("a.csv").write_text(text)
    launch(
        "filesrc location=a.csv ! sigcsvparse ! sigjsonlenc ! sigjsonlparse live=no "
        "! sigcsvenc ! filesink location=b.csv"
    )
    assert Path("b.csv").read_text() == text


def test_live_lines_pass_at_once_and_noise_is_dropped():
    with running("gst-sig convert - --input-format jsonl --output-format jsonl --live yes") as process:
        process.stdin.write(b'booting\n{"t":0,"v":1.5}\n')
        assert lines_of(process.stdout, 1) == ['{"t":0,"v":1.5}']
        process.stdin.write(b'{"t":1,"v\n{"v":2.5,"t":2}\n')
        assert lines_of(process.stdout, 1) == ['{"t":2,"v":2.5}']
        process.stdin.close()
        assert rest_of(process) == []
        assert b"garbled" in process.stderr.read()


@pytest.mark.parametrize(
    ("lines", "table"),
    [
        ("ax:1.2,ay:3|ay:4,ax:-2|ax:5|", "ax,ay|1.2,3|-2,4|5,"),
        ("ax:1.2,ay:3", "ax,ay|1.2,3"),
        ("ax: 1.2, ay: 3\r|ax: 2, ay: nan\r|", "ax,ay|1.2,3|2,"),
        ("ax=1.2 ay=3 mode=run|ax=2 ay=4 mode=idle|", "ax,ay,mode|1.2,3,run|2,4,idle"),
        ("ax:\t1.2\tay:\t3|ax:\t2\tay:\t4|", "ax,ay|1.2,3|2,4"),
        ("ax:1,5;ay:3|ax:2,5;ay:4|", 'ax,ay|"1,5",3|"2,5",4'),
        ("ax:1,ay:2;s:on|ax:3,ay:4;s:on|", "ax,ay,s|1,2,on|3,4,on"),
        ("Air temp: 21.5 °C, RH: 40%|Air temp: 22 °C, RH: 41%|", "Air temp (°C),RH (%)|21.5,40|22,41"),
        (">x:1|>y:2|>x:3|", "x,y|1,|,2|3,"),
        (
            "time:2026-01-01 10:00:00,v:1|time:2026-01-01 10:00:01,v:2|",
            "time,v|2026-01-01 10:00:00,1|2026-01-01 10:00:01,2",
        ),
        ("10:00:00.125 -> ax:1|10:00:00.375 -> ax:2|,,|,,|", "time,ax|10:00:00.125,1|10:00:00.375,2"),
        ("Booting|Baud: 9600|ax:1,ay:2|oops|ax:3,ay:4|a", "ax,ay|1,2|3,4"),
        ("x:9,ay:9|ax:1,ay:2|ax:3,ay:4|", "ax,ay|1,2|3,4"),
        # These are other tables.
        ("Rate: 100|Rate: 200|t,v|0,1", "t,v|0,1"),
        ("place,v|ch:1,5|ch:2,6|", "place,v|ch:1,5|ch:2,6"),
    ],
)
def test_serial_lines(lines, table):
    assert converted(lines, "a.txt")[0] == table


def test_live_serial_lines_get_arrival_stamps():
    with running("gst-sig convert - --time arrival") as process:
        process.stdin.write(b"ax:1,ay:2\nax:3,ay:4\n")
        assert [line.split(",", 1)[1] for line in lines_of(process.stdout, 3)] == ["ax,ay", "1,2", "3,4"]
        process.stdin.write(b"ax:5,\x00ay:6\nay:8,ax:7\n")
        assert lines_of(process.stdout, 1)[0].endswith(",7,8")


@pytest.mark.measures_memory
def test_memory_is_flat():
    peaks = []
    for count in (20_000, 200_000):
        Path("a.jsonl").write_text(f'{{"a":{{"x":1.5}},"s":"{"x" * 500}"}}\n' * count)
        peaks.append(peak_mib("convert a.jsonl --threads 2 --output-format jsonl -o /dev/null"))
    assert peaks[1] < peaks[0] + 30


@pytest.mark.parametrize(
    ("extension", "line"),
    [
        ("jsonl", b'{"t":%d,"a":{"x":-1.5e3,"g":[1,null,true]},"s":"\\u00e4\\ud83d\\ude00\\n"}\r\n'),
        ("txt", b"t:%d, Air temp: 21.5 C\tax=-1;s:on\n"),
    ],
)
def test_damaged_copies(extension, line):
    copies = {
        f"a{i}.{extension}": copy
        for i, copy in enumerate(damaged_copies(line % 0 + line % 1 + line % 2, 100))
    }
    for name, copy in copies.items():
        Path(name).write_bytes(copy)
    read_or_refuse(list(copies))
