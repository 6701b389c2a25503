"""Counts the cases of the last `meson test` in a build folder. Fails if any failed or none passed."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

PYTEST_REPORT = "--junitxml="


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"


def cases_in(report: Path, start: float) -> Counter[str]:
    """A program that crashed leaves no report, half of one, or that of an earlier run."""
    try:
        if report.stat().st_mtime < start - 1:
            return Counter()
        return Counter(outcome(case) for case in ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return Counter()


def report_of(definition: dict[str, Any]) -> Path | None:
    """Where a test lists its cases, from the build folder."""
    if definition["protocol"] == "gtest":
        return Path(definition["workdir"] or "", definition["name"] + ".xml")
    flags = [word for word in definition["cmd"] if word.startswith(PYTEST_REPORT)]
    return Path(flags[0].removeprefix(PYTEST_REPORT)) if flags else None


def count(test: dict[str, Any], report: Path | None) -> Counter[str]:
    cases = cases_in(report, test["starttime"]) if report else Counter()
    if test["result"] == "SKIP":
        return cases or Counter(skipped=1)
    if test["result"] == "OK" and not report:
        return Counter(passed=1)
    if test["result"] != "OK" or not cases:
        cases["failed"] = max(cases["failed"], 1)
    return cases


def main(build: Path) -> int:
    definitions = json.loads((build / "meson-info/intro-tests.json").read_text())
    reports = {tuple(definition["cmd"]): report_of(definition) for definition in definitions}
    total: Counter[str] = Counter()
    for test in map(json.loads, (build / "meson-logs/testlog.json").read_text().splitlines()):
        report = reports[tuple(test["command"])]
        total += count(test, build / report if report else None)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
