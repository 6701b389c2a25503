"""What happens to files and streams, above all when a run fails."""

import os
import resource
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import PATIENCE, error_of, finish, names_in, shell, sig, table, wait_until

pytestmark = pytest.mark.usefixtures("ramp")

RAMP = b"time,level\n0,0\n1,10\n2,20\n"


@pytest.fixture
def old_output():
    path = Path("out.csv")
    path.write_text("old")
    return path


def start(line, hangup="default"):
    """Says what SIGHUP does, which the command would otherwise inherit from whatever started the tests."""
    pipe = subprocess.PIPE
    arguments = ["env", f"--{hangup}-signal=HUP", "gst-sig", *line.split()]
    return subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def read_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    return process.stdout.readline()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("time,level\n", "no rows"),
        ("time,level\n" + "".join(f"{i},1\n" for i in range(300_000)) + "1,2,3\n4,5\n", "line 300002"),
    ],
    ids=["empty", "header alone", "ragged row after much output"],
)
def test_bad_input_leaves_the_old_output(old_output, text, cause):
    Path("bad.csv").write_text(text)
    error = error_of("resample bad.csv --rate 1 -o out.csv", 1)
    assert error.startswith("bad.csv: ")
    assert cause in error
    assert old_output.read_text() == "old"
    assert names_in() == ["bad.csv", "out.csv", "ramp.csv"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("convert absent.csv -o out.csv", "absent.csv: No such file or directory"),
        ("convert . -o out.csv", ".: Is a directory"),
        ("convert ramp.csv -o absent/out.csv", "absent/out.csv: No such file or directory"),
        ("convert ramp.csv -o /dev/full", "/dev/full: No space left on device"),
    ],
)
def test_the_system_gives_its_reason(line, error):
    assert error_of(line, 1) == error
    assert names_in() == ["ramp.csv"]


def test_a_write_that_fails_leaves_the_old_output(old_output):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    line = "resample ramp.csv --rate 500k -o out.csv"
    assert error_of(line, 1, preexec_fn=limit_files) == "out.csv: File too large"
    assert old_output.read_text() == "old"
    assert names_in() == ["out.csv", "ramp.csv"]


@pytest.mark.parametrize("line", ["convert ramp.csv", "info ramp.csv", "convert ramp.csv --print-pipeline"])
def test_a_closed_pipe_is_an_error(line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert error_of(line, 1, stdout=pipe) == "standard output: Broken pipe"


@pytest.mark.parametrize(
    "script",
    [
        "gst-sig convert ramp.csv -o ./ramp.csv",
        "gst-sig convert ramp.csv -o .",
        "ln ramp.csv link.csv; gst-sig convert ramp.csv -o link.csv",
        "ln -s ramp.csv link.csv; gst-sig convert link.csv -o ramp.csv",
        "gst-sig convert - -o ramp.csv < ramp.csv",
        "gst-sig convert ramp.csv >> ramp.csv",
        "cp ramp.csv other.csv; gst-sig regrid other.csv --grid @ramp.csv -o ramp.csv",
    ],
)
def test_an_input_is_never_the_output(script):
    assert "also an input" in shell(script, 2).stderr
    assert Path("ramp.csv").read_bytes() == RAMP


def test_a_replaced_file_keeps_its_permissions(old_output):
    old_output.chmod(0o604)
    sig("convert ramp.csv -o out.csv")
    sig("convert ramp.csv -o new.csv", umask=0o027)
    assert old_output.read_bytes() == RAMP
    assert [Path(name).stat().st_mode & 0o777 for name in ("out.csv", "new.csv")] == [0o604, 0o640]


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_followed(exists):
    Path("data").mkdir()
    Path("data/link.csv").symlink_to("target.csv")
    if exists:
        Path("data/target.csv").write_text("old")
    sig("convert ramp.csv -o data/link.csv")
    assert Path("data/link.csv").is_symlink()
    assert Path("data/target.csv").read_bytes() == RAMP


def test_named_pipes_are_read_and_written_in_place():
    script = "mkfifo in out; cat ramp.csv > in & cat out & gst-sig convert in -o out; wait"
    assert shell(script).stdout == RAMP
    assert Path("out").is_fifo()


def test_an_error_names_the_named_pipe():
    assert "error: in: " in shell("mkfifo in; : > in & gst-sig convert in", 1).stderr


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_output_keeps_what_it_holds(output):
    shell(f"{{ echo before; gst-sig convert ramp.csv -o {output}; echo after; }} > all")
    shell(f"gst-sig convert ramp.csv -o {output} >> all")
    assert Path("all").read_bytes() == b"before\n" + RAMP + b"after\n" + RAMP


def test_npy_goes_to_standard_output_only_where_its_header_can_be_rewritten():
    shell("gst-sig convert ramp.csv --output-format npy > out.npy")
    shell("gst-sig convert ramp.csv --output-format npy >> out.npy", 1)
    assert np.load("out.npy").ravel().tolist() == [0, 10, 20]


def test_a_file_that_is_partly_read_is_not_read_again():
    assert "pipe" in shell("{ read -r _; gst-sig convert -; } < ramp.csv", 1).stderr


def test_a_row_comes_out_while_the_input_is_open():
    with start("convert -") as process:
        process.stdin.write(RAMP)
        assert b"".join(read_line(process) for _ in range(4)) == RAMP
        process.stdin.write(b"3,30\n")
        assert read_line(process) == b"3,30\n"


def interrupt(number):
    """Signals a run whose input stays open once it has begun to write, and returns its status."""
    with start("convert - --input-format raw --type u8 --live no -o out.raw") as process:
        process.stdin.write(bytes(16 << 20))
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".gst-sig-*")))
        process.send_signal(number)
        return process.wait(PATIENCE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_a_job_that_is_not_live_and_leaves_the_old_output(number):
    Path("out.raw").write_text("old")
    assert interrupt(number) == -number
    assert names_in() == ["out.raw", "ramp.csv"]
    assert Path("out.raw").read_text() == "old"


def test_the_command_runs_where_gstreamer_has_loaded_the_plugin_into_it():
    stock = (
        shell("gst-inspect-1.0 coreelements | awk '$1 == \"Filename\" { print $2 }'").stdout.decode().strip()
    )
    Path("plugins").mkdir()
    Path("plugins/libgstcoreelements.so").symlink_to(stock)
    scan = {"GST_PLUGIN_SYSTEM_PATH": "plugins", "GST_REGISTRY": "registry.bin", "GST_REGISTRY_FORK": "no"}
    done = sig("convert ramp.csv", env=os.environ | scan)
    assert done.stdout == RAMP
    assert "convert: 3 rows in" in done.stderr


def test_a_run_under_nohup_outlives_a_hangup():
    with start("convert -", hangup="ignore") as process:
        process.stdin.write(RAMP)
        assert b"".join(read_line(process) for _ in range(4)) == RAMP
        process.send_signal(signal.SIGHUP)
        assert process.communicate(b"3,30\n", PATIENCE)[0] == b"3,30\n"
        assert process.returncode == 0


def test_a_bad_file_does_not_stop_the_rest():
    Path("empty.csv").touch()
    Path("last one.tsv").write_bytes(RAMP.replace(b",", b"\t"))
    done = sig("resample ramp.csv empty.csv absent.csv notes.doc 'last one.tsv' --rate 2 -o new/out/", 1)
    assert done.stderr.count("error: ") == 3
    assert names_in("new/out") == ["last one.tsv", "ramp.csv"]
    assert table(Path("new/out/ramp.csv").read_bytes()).shape == (5, 2)


def test_results_in_a_folder_take_the_extension_of_what_is_written():
    np.zeros(2, "i2").tofile("quiet.i16")
    sig("convert ramp.csv quiet.i16 --output-format npy -o out/")
    sig("convert quiet.i16 --output-type f32 -o out/")
    assert names_in("out") == ["quiet.f32", "quiet.npy", "ramp.npy"]


def test_two_inputs_with_one_name_do_not_share_a_result():
    Path("other").mkdir()
    Path("other/ramp.csv").write_text("time,level\n0,7\n")
    assert "other/ramp.csv" in error_of("convert ramp.csv other/ramp.csv -o out/", 1)
    assert Path("out/ramp.csv").read_bytes() == RAMP


def test_a_flag_that_is_wrong_for_all_inputs_is_reported_once():
    assert "--rate" in error_of("resample ramp.csv other.csv --rate 0 -o out/", 2)
    assert names_in() == ["ramp.csv"]


def test_a_flag_may_name_a_pipe():
    done = shell("gst-sig resample ramp.csv --like <(printf 'time,x\\n0.5,0\\n1.5,0\\n')")
    assert table(done.stdout).tolist() == [[0.5, 5], [1.5, 15]]


@pytest.mark.measures_memory
def test_memory_stays_flat():
    with open("long.f32", "wb") as file:
        file.truncate(400 << 20)
    line = "resample long.f32 --columns 16 --input-rate 100 --rate 130 --method spline --backend cpu"
    finish(
        [
            "time",
            "-f",
            "%M",
            "-o",
            "kib",
            "gst-sig",
            *line.split(),
            "--output-format",
            "raw",
            "-o",
            os.devnull,
        ]
    )
    assert int(Path("kib").read_text()) < 150 << 10


@pytest.mark.parametrize("closed", [">&- 2>&-", "<&- 2>&-", "<&- >&- 2>&-"])
def test_messages_stay_out_of_the_result_when_standard_streams_are_closed(closed):
    Path("in.csv").write_text("time,x\n0,1\n1,oops\n2,3\n")
    shell(f"gst-sig convert in.csv -o out.csv {closed}")
    assert Path("out.csv").read_text() == "time,x\n0,1\n1,\n2,3\n"


@pytest.mark.parametrize("header", ["", "millis{}adc\n"])
@pytest.mark.parametrize("separator", [",", " "])
def test_two_columns_of_integers_with_a_short_row_are_not_one_of_numbers(header, separator):
    rows = "".join(f"{100 + i}{separator}512\n" for i in range(30))
    Path("in.csv").write_text(header.format(separator) + rows + "13")
    done = sig("convert in.csv --style plain")
    assert table(done.stdout).tolist() == [[100 + i, 512] for i in range(30)]
    assert "dropped" in done.stderr
    Path("in.csv").write_text(header.format(separator) + rows + f"13\n131{separator}512\n")
    assert "has 1 cell" in error_of("convert in.csv", 1)


@pytest.mark.parametrize("header", ["", "load\n", "Load, kN\n"])
def test_one_column_of_decimal_commas(header):
    Path("in.csv").write_text(header + "1,5\n2\n2,25\n3\n")
    assert sig("convert in.csv --style plain").stdout.splitlines()[1:] == [b"1.5", b"2", b"2.25", b"3"]


def test_a_commented_setting_is_not_taken_for_a_header_that_names_a_unit():
    Path("in.csv").write_text("# Source: bench\nmillis,adc\n1000,512\n1010,498\n")
    assert sig("convert in.csv --style plain").stdout == b"millis,adc\n1000,512\n1010,498\n"
