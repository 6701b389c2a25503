"""Includes point one way, in the order of the table of folders in docs/architecture.md."""

import re

from product import ROOT

TABLE = re.findall(r"^\| `([a-z/]+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def layer_of(path):
    """The place of the deepest folder in the table that holds it."""
    return TABLE.index(max((folder for folder in TABLE if path.startswith(folder + "/")), key=len))


def test_a_file_includes_only_its_own_folder_and_those_above_it_in_the_table():
    includes = [
        (source.relative_to(ROOT).as_posix(), header)
        for top in ("kernels", "formats", "library", "elements", "pipelines")
        for source in (ROOT / top).rglob("*")
        if source.suffix in (".h", ".cpp", ".cu", ".cuh")
        for header in re.findall(r'^#include "(.+/.+)"', source.read_text(), re.MULTILINE)
    ]
    assert len(includes) > 500
    assert [(source, header) for source, header in includes if layer_of(header) > layer_of(source)] == []


def lines_with(pattern, *folders):
    return [
        f"{source.name}: {line}"
        for folder in folders
        for source in (ROOT / folder).rglob("*")
        if source.suffix in (".h", ".cpp", ".cu", ".cuh")
        for line in source.read_text().splitlines()
        if re.search(pattern, line.split("//")[0])
    ]


def test_only_the_command_writes_an_option_as_a_flag():
    flag = r'"[^"]*(?<![\w-])--[a-z]'
    assert lines_with(flag, "pipelines")
    assert lines_with(flag, "kernels", "formats", "library", "elements") == []


def test_only_formats_and_their_transport_read_a_formats_notes():
    notes = r"[.>]notes\b(?!\.clear)"
    assert lines_with(notes, "formats")
    assert lines_with(notes, "kernels", "library", "pipelines", "elements/align", "elements/transform") == []
