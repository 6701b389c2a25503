"""What a person at a terminal gets: the progress bar, completion and the manual page."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from product import PATIENCE, ROOT, finish, shell, sig

BAR = r"\r\[(#*) *\] +(\d+)%  (\d+ s left|\d+ min \d+ s left|starting|finishing)\x1b\[K"


def on_a_terminal(job, until):
    """The standard error of a job whose output is held up until that text has shown, and a second more."""
    with open("long.f32", "wb") as file:
        file.truncate(64 << 20)
    screen, terminal = pty.openpty()
    line = f"gst-sig {job} --output-format raw"
    with subprocess.Popen(line.split(), stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        process.stdout.read(16 << 20)
        shown = ""
        while until and until not in shown:
            shown += os.read(screen, 4096).decode()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(1)
        process.communicate(timeout=PATIENCE)
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as rest:
        while piece := rest.read(4096):
            shown += piece.decode()
    assert process.returncode == 0
    return shown


def test_a_bar_shows_the_share_and_the_time_left_and_makes_way_for_the_summary():
    shown = on_a_terminal("convert long.f32", until="left")
    assert any(25 <= int(share) <= 60 and "left" in left for _, share, left in re.findall(BAR, shown))
    assert all(abs(len(bar) - 0.3 * int(share)) <= 1 for bar, share, _ in re.findall(BAR, shown))
    assert re.sub(BAR, "", shown).startswith("\r\x1b[Kconvert: ")


@pytest.mark.usefixtures("ramp")
def test_the_bar_follows_the_output_where_few_rows_give_many():
    shown = on_a_terminal("resample ramp.csv --rate 9M", until="%")
    assert any(10 <= int(share) < 90 and "left" in left for _, share, left in re.findall(BAR, shown))


def test_quiet_has_no_bar():
    assert on_a_terminal("convert long.f32 --quiet", until=None) == ""


STEERING = "x\x1b]0;y\x07\x9b2J"
ESCAPED = rb"x\x1b]0;y\x07\x9b2J"


@pytest.mark.parametrize(
    "line",
    [
        "gst-sig info NAME.csv",
        "gst-sig convert NAME.csv",
        "gst-sig convert NAME.csv -o out.npy",
        "gst-sig convert absent-NAME.csv",
        "gst-sig plot NAME.csv -o out.png",
        "gst-launch-1.0 filesrc location=in.csv ! sigcsvparse ! signpyenc ! filesink location=out.npy",
    ],
)
def test_control_characters_reach_a_terminal_escaped(line):
    for name in [f"{STEERING}.csv", "in.csv"]:
        Path(name).write_text(f"t,v,{STEERING}\n0,1,a\n1,2,b\n2,3,c\n")
    screen, terminal = pty.openpty()
    subprocess.run(line.replace("NAME", STEERING).split(), stdout=terminal, stderr=terminal, timeout=PATIENCE)
    shown = os.read(screen, 1 << 16)
    os.close(terminal), os.close(screen)
    assert ESCAPED in shown
    assert not re.search(b"\x07|\x1b]|\xc2\x9b", shown)


def test_control_characters_stay_as_they_are_in_a_file():
    text = f"t,{STEERING}\n0,1\n".encode()
    assert sig("convert -", input=text).stdout == text


def completions(line):
    words = line.split(" ")
    script = f"""source {shlex.quote(str(ROOT / "pipelines/completion.bash"))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _gst_sig gst-sig {shlex.join([words[-1], words[-2]])}
        echo "${{COMPREPLY[@]}}"
    """
    return finish(["bash", "-c", script]).stdout.decode().split()


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("gst-sig re", ["regrid", "resample"]),
        ("gst-sig resample --max-", ["--max-fill", "--max-gap"]),
        ("gst-sig resample --backend ", ["auto", "cpu", "cuda"]),
        ("gst-sig regrid --method = s", ["smooth", "spline"]),
        ("gst-sig convert --output-format n", ["npy"]),
        ("gst-sig resample imu", []),
    ],
)
def test_completion(line, offers):
    assert sorted(completions(line)) == offers


def test_the_manual_page_has_every_command_and_flag():
    done = shell('man --warnings --local-file "$SIG_MANUAL_PAGE"', env=os.environ | {"MANWIDTH": "200"})
    assert done.stderr == ""
    page = done.stdout.decode()
    verbs = completions("gst-sig ")
    assert "plot" in verbs
    for verb in (verb for verb in verbs if not verb.startswith("-")):
        section = re.search(rf"^GST-SIG {verb.upper()}\n(.*?)^\S", page, re.MULTILINE | re.DOTALL)[1]
        flags = re.findall(r"^  (?:-.,)?(--[-a-z]+)", sig(f"{verb} --help").stdout.decode(), re.MULTILINE)
        assert [flag for flag in flags if flag not in section] == []
