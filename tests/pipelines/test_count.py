"""The last line of ./check."""

import json
import sys
import time
from pathlib import Path

import pytest
from product import ROOT, finish

PASS, FAIL, SKIP = "<testcase/>", "<testcase><failure/></testcase>", "<testcase><skipped/></testcase>"


@pytest.mark.parametrize(
    ("result", "cases", "age", "line", "status"),
    [
        ("OK", PASS * 3, 0, "3 passed, 0 failed", 0),
        ("OK", PASS + SKIP, 0, "1 passed, 0 failed, 1 skipped", 0),
        ("FAIL", PASS + FAIL * 2, 0, "1 passed, 2 failed", 1),
        ("FAIL", PASS, 0, "1 passed, 1 failed", 1),  # It crashed on the way out.
        ("FAIL", PASS, 60, "0 passed, 1 failed", 1),  # It crashed, and the report is an old one.
        ("TIMEOUT", "<cut", 0, "0 passed, 1 failed", 1),
        ("OK", "", 0, "0 passed, 1 failed", 1),
    ],
)
def test_cases_are_counted(result, cases, age, line, status):
    files = {
        "meson-info/intro-tests.json": [{"name": "unit", "protocol": "gtest", "workdir": None, "cmd": ["u"]}],
        "meson-logs/testlog.json": {"command": ["u"], "result": result, "starttime": time.time() + age},
    }
    for name, content in files.items():
        Path(name).parent.mkdir()
        Path(name).write_text(json.dumps(content))
    Path("unit.xml").write_text(f"<testsuites>{cases}</testsuites>")
    assert finish([sys.executable, ROOT / ".ci/count_tests.py", "."], status).stdout.decode() == line + "\n"
