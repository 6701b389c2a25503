"""Every command in the manual, the help and the examples runs, and the reference page is current."""

import re
import shutil
import sys

import pytest
from product import ROOT, finish, shell, sig

PAGES = {
    page.name: blocks
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if (blocks := re.findall(r"^ *```sh\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL))
}


@pytest.fixture(autouse=True)
def samples(tmp_path):
    for sample in [*ROOT.glob("pipelines/samples/*.csv"), *ROOT.glob("pipelines/samples/*.ply")]:
        shutil.copy(sample, tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_run_in_order(page):
    for block in PAGES[page]:
        shell("set -x\n" + block)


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
