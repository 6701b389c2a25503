"""The Python in the manual and in the docstrings runs, and prints what is shown."""

import doctest
import re
import shutil
from pathlib import Path

import gst_sig
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = r"^```python\n((?:(?!```).)*?)^```$(?:\n\n```\n(.*?)^```$)?"
PAGES = {
    page.name: blocks
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if (blocks := re.findall(BLOCK, page.read_text(), re.MULTILINE | re.DOTALL))
}


@pytest.mark.parametrize("needs_gpu", [False, True], ids=["host", "gpu"])
def test_the_blocks_of_each_page_run_in_order(needs_gpu, request, tmp_path, monkeypatch, capsys):
    if needs_gpu:
        request.getfixturevalue("torch")
    shutil.copytree(ROOT / "pipelines/samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path / "samples")
    count = 0
    for page, blocks in PAGES.items():
        names = {}
        for block, shown in blocks:
            if ('"cuda"' in block) == needs_gpu:
                exec(compile(block, page, "exec"), names)
                assert capsys.readouterr().out == shown or not shown, block
                count += 1
    assert count > 0


@pytest.mark.parametrize("name", [name for name in gst_sig.__all__ if name not in ("__version__", "tables")])
def test_each_name_has_a_docstring_whose_examples_hold(name):
    assert getattr(gst_sig, name).__doc__
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(
        getattr(gst_sig, name), name, module=False, globs={"np": np, "gst_sig": gst_sig, **vars(gst_sig)}
    ):
        runner.run(test)
    assert runner.failures == 0
