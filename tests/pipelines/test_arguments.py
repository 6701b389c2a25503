"""Flags, help, messages and exit statuses."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from product import error_of, names_in, shell, sig, table

pytestmark = pytest.mark.usefixtures("ramp")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "resample, regrid"),
        ("shrink ramp.csv", "resample, regrid"),
        ("resample", "INPUT"),
        ("resample ramp.csv", "--rate"),
        ("regrid ramp.csv", "--grid"),
        ("resample ramp.csv --rate", "--rate"),
        ("resample ramp.csv --rate 0", "--rate"),
        ("resample ramp.csv --rate 2 --rate 3", "--rate"),
        ("resample absent.csv --rate quick", "quick"),
        ("resample ramp.csv --rate quick --print-pipeline", "quick"),
        ("resample ramp.csv --rate 2 --colour red", "--colour"),
        ("resample ramp.csv --rate 2 --method 1", "linear"),
        ("resample ramp.csv --rate 2 --threads many", "whole number"),
        ("resample ramp.csv --rate 2 --threads 1.5", "whole number"),
        ("resample ramp.csv --rate 2 --in-flight 0", "--in-flight"),
        ("resample ramp.csv --rate 2 --columns 3", "--columns is for reading raw, and this job reads csv"),
        ("convert ramp.csv -o out.npy --digits 3", "--digits is for writing csv"),
        ("convert ramp.csv -o out.mp7", "--output-format"),
        ("convert ramp.mp7", "--input-format"),
        ("convert ramp.csv --input-format mp7", "npy"),
        ("convert ramp.csv --select \udce4", "UTF-8"),
        ("convert ramp.csv -o ''", "-o"),
        ("convert ramp.csv ramp.csv -o out.csv", "DIR/"),
        ("convert - -o out/", "standard input"),
        ("info ramp.csv ramp.csv", "one file"),
    ],
)
def test_bad_usage_is_status_2_and_touches_nothing(line, cause):
    assert cause in error_of(line, 2)
    assert names_in() == ["ramp.csv"]


@pytest.mark.parametrize(
    ("flags", "grid"), [("--grid=-2,1", [-2, 1]), ("--grid -2:2:2", [-2, 0, 2]), ("--grid -.5", [-0.5])]
)
def test_a_value_may_start_with_a_minus(flags, grid):
    np.save("row.npy", np.array([[-6.0, 0, 6]]))
    sig(f"regrid row.npy --knots -2,0,2 {flags} -o out.npy")
    assert np.load("out.npy").tolist() == [[3 * x for x in grid]]


def test_a_leading_zero_does_not_make_a_number_octal():
    np.save("row.npy", np.zeros((1, 3)))
    sig("regrid row.npy --count 010 -o out.npy")
    assert np.load("out.npy").shape == (1, 10)


def test_a_flag_goes_to_every_element_that_has_it():
    line = sig("resample ramp.csv --rate 2 --strict --live no --print-pipeline").stdout.decode()
    stages = {stage.split()[0]: stage.split()[1:] for stage in line.split(" ! ")}
    assert all("strict=true" in stages[name] for name in ("sigcsvparse", "sigresample", "sigcsvenc"))
    assert all("live=no" in stages[name] for name in ("sigcsvparse", "sigresample"))


def test_an_extension_gives_the_type_unless_a_flag_does():
    np.array([1, -2], "i2").tofile("in.I16")
    sig("convert in.I16 -o out.f64")
    assert np.fromfile("out.f64", "f8").tolist() == [1, -2]
    sig("convert in.I16 --type u16 --output-type i32 -o out.f64")
    assert np.fromfile("out.f64", "i4").tolist() == [1, 65534]


def test_stamped_describes_a_raw_input_and_a_raw_output():
    sig("convert ramp.csv --stamped -o first.f64")
    sig("convert first.f64 --stamped -o second.f32")
    assert np.fromfile("second.f32", "i8,f4").tolist() == [(0, 0), (10**9, 10), (2 * 10**9, 20)]


def test_the_result_and_the_summary_keep_apart():
    done = sig("resample ramp.csv --rate 2 --backend cpu")
    assert table(done.stdout)[:, 1].tolist() == [0, 5, 10, 15, 20]
    assert re.search(r"^ramp.csv: .*time.*\nresample: .*linear.*cpu", done.stderr, re.MULTILINE)
    assert "3 rows in, 5 out" in done.stderr
    assert sig("resample ramp.csv --rate 2 --quiet").stderr == ""


def test_quiet_keeps_warnings_and_strict_makes_them_errors():
    np.save("row.npy", np.zeros((1, 3)))
    line = "regrid row.npy --grid 1,7 --quiet -o out.npy"
    assert "--strict" in error_of(line + " --strict", 1)
    assert not Path("out.npy").exists()
    assert re.fullmatch(r"warning: row.npy: .*\n", sig(line).stderr)


def test_cuda_without_a_gpu_is_an_error():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "cuda" in error_of("resample ramp.csv --rate 2 --backend cuda -o out.csv", 2, env=hidden).lower()
    assert names_in() == ["ramp.csv"]


def test_help_and_version():
    assert re.fullmatch(rb"gst-sig \d+\.\d+\.\d+\n", sig("--version").stdout)
    text = " ".join(sig("resample --help").stdout.decode().split())
    assert re.search(r"--method CHOICE [^-]*spline[^-]*default auto", text)
    assert re.search(r"--in-flight N .*?default 3", text)
    assert "--grid" not in text


AWKWARD_NAMES = [
    "two words",
    " space first",
    "'quoted'",
    '"quoted"',
    'one " quote',
    "a ! b",
    "back\\slash\\",
    "a,b=c;d",
    "größe 温度",
    "$HOME `id` (*)",
    "line\nbreak\ttab",
    "NULL",
    os.fsdecode(b"latin \xe4"),
]


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=ascii)
def test_the_printed_pipeline_gives_the_same_bytes(name):
    Path("in").mkdir()
    Path("ramp.csv").rename(Path("in", name))
    line = ["resample", f"in/{name}", "--rate", "4", "--input-format", "csv", "--output-format", "csv"]
    direct = sig(line).stdout
    assert table(direct).shape == (9, 2)

    to_file = sig([*line, "-o", name, "--print-pipeline"]).stdout
    assert to_file.count(b"\n") == 1
    assert names_in() == ["in"]
    shell(b"gst-launch-1.0 " + to_file)
    assert Path(name).read_bytes() == direct
    assert shell(b"gst-launch-1.0 " + sig([*line, "--print-pipeline"]).stdout).stdout == direct


@pytest.mark.parametrize("text", ['6" pipe', "it's ! a = b", "größe", " x\\y", "'"])
def test_text_in_a_repeated_flag_reaches_the_element(text):
    quoted = text.replace('"', '""')
    Path("in.csv").write_text(f'time,"a{quoted}",b,c\n0,1,2,3\n', encoding="utf-8")
    line = ["convert", "in.csv", "--select", "a" + re.sub(r"[\\=]", r"\\\g<0>", text), "--select", "c"]
    direct = sig(line).stdout
    assert direct.endswith(b"\n0,1,3\n")
    assert shell(b"gst-launch-1.0 " + sig([*line, "--print-pipeline"]).stdout).stdout == direct


def test_the_printed_pipeline_reads_standard_input():
    line = sig("resample - --rate 2 --print-pipeline").stdout.decode()
    assert shlex.split(line)[:2] == ["-q", "fdsrc"]
    assert table(shell(f"cat ramp.csv | gst-launch-1.0 {line}").stdout)[:, 1].tolist() == [0, 5, 10, 15, 20]
