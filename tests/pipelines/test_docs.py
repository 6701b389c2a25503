"""Every command in the manual, the help and the examples runs, and its links and reference page hold."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from product import ROOT, finish, names_in, shell, sig

# A block of commands, and what it prints if a plain block follows.
BLOCK = r"^ *```sh\n((?:(?!```).)*?)^ *```$(?:\n\n```\n(.*?)^```$)?"
MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PAGES = {
    page.name: blocks
    for page in MANUAL
    if (blocks := re.findall(BLOCK, page.read_text(), re.MULTILINE | re.DOTALL))
}


@pytest.fixture(autouse=True)
def samples(tmp_path):
    for extension in ["csv", "edf", "mcap", "ply"]:
        for sample in ROOT.glob(f"pipelines/samples/*.{extension}"):
            shutil.copy(sample, tmp_path)


@pytest.fixture
def other_machines(tmp_path, monkeypatch):
    """An ssh that runs its command here. Like a server, it sets SHELL, and HOME to a folder for each host."""
    ssh = tmp_path / "hosts/ssh"
    ssh.parent.mkdir()
    ssh.write_text(
        '#!/bin/sh\nexport SHELL=/bin/bash HOME="$(dirname "$0")/$1"; shift; [ "$1" != -- ] || shift\n'
        'mkdir -p "$HOME" && cd && exec bash -c "$*"\n'
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", str(ssh.parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(ssh.parent))
    monkeypatch.delenv("SHELL", raising=False)


@pytest.mark.usefixtures("other_machines")
@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_run_in_order(page, request):
    if page == "parquet.md":
        request.getfixturevalue("arrow_program")
    for block, shown in PAGES[page]:
        printed = shell("set -x\n" + block).stdout.decode()
        assert not shown or printed == shown


@pytest.mark.usefixtures("other_machines")
def test_a_failed_job_on_another_machine_returns_no_file():
    spread = PAGES["parallel.md"][0][0].split("\n\n")[0]
    shell(spread.replace("--rate 100", "--rate fast"), status=2)
    assert not list(Path().glob("even/*"))


@pytest.mark.usefixtures("other_machines")
def test_a_job_on_another_machine_can_take_many_files():
    recipe = PAGES["parallel.md"][0][0]
    shell(recipe.replace("--sshlogin 1/node1,1/node2", "-X --sshlogin 1/node1"))
    assert names_in("even") == ["imu.csv", "pose.csv"]


def test_the_examples_in_the_help_run():
    examples = re.findall(r"^ *gst-sig ([a-z]+ .*)$", sig("--help").stdout.decode(), re.MULTILINE)
    assert len(examples) >= 4
    for example in examples:
        sig(example)


@pytest.mark.parametrize("example", sorted(ROOT.glob("pipelines/examples/*.sh")), ids=lambda path: path.name)
def test_an_example_prints_rows(example):
    rows = finish([example]).stdout.splitlines()
    assert len(rows) > 10
    assert len({row.count(b",") for row in rows}) == 1


def test_the_reference_page_is_current():
    made = finish([sys.executable, ROOT / "docs/elements.py"]).stdout.decode()
    remake = "GST_PLUGIN_PATH=build/elements /usr/bin/python3 docs/elements.py > docs/elements.md"
    assert (ROOT / "docs/elements.md").read_text() == made, f"out of date; remake it with: {remake}"


@pytest.mark.parametrize("page", MANUAL, ids=lambda path: path.name)
def test_the_links_of_a_page_lead_to_a_file_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], name
