"""Draws docs/speed.svg from the tables of docs/speed.md: the worst line of each workload with a target."""

import re
from dataclasses import dataclass
from pathlib import Path

from matplotlib import pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

PAGE = Path(__file__).with_suffix(".md")
RATIO = re.compile(r"([\d.]+)(%|x)")
SECTIONS = ["With a GPU", "On two cores"]


@dataclass
class Line:
    label: str
    ratio: float
    must: float | None
    goal: float | None


def ratio_in(cell: str) -> float | None:
    found = RATIO.match(cell)
    return float(found[1]) / (100 if found[2] == "%" else 1) if found else None


def lines_of(section: str) -> list[Line]:
    """Leaves out costs, which are no ratios, and the instruction sets that have no targets of their own."""
    text = PAGE.read_text().split(f"\n## {section}\n")[1].split("\n## ")[0]
    worst: dict[str, Line] = {}
    job = ""
    for row in re.findall(r"^\| ([A-Z]\d+ \|.*)\|$", text, re.MULTILINE):
        name, workload, _, beside, ratio, must, goal = (cell.strip() for cell in row.split("|"))
        peer = re.sub(r"( \(.*\))? \S+$", "", beside)
        if not workload.startswith("the same"):
            job = re.split(r",| from", workload.replace("`", ""))[0]
        line = Line(f"{name} {job} / {peer}", ratio_in(ratio) or 0, ratio_in(must), ratio_in(goal))
        if line.ratio and (line.must or line.goal) and "AVX-512" not in workload:
            key = f"{name} {peer}"
            worst[key] = min(worst.get(key, line), line, key=lambda each: each.ratio)
    return list(worst.values())


def draw(axes: Axes, title: str, lines: list[Line]) -> None:
    places = range(len(lines))
    colours = ["tab:blue" if line.ratio >= 1 else "tab:orange" for line in lines]
    axes.barh(places, [line.ratio - 1 for line in lines], 0.6, left=1, color=colours)
    axes.plot([line.must for line in lines], places, "k|", markersize=11, label="must")
    axes.plot([line.goal for line in lines], places, "ko", markersize=4, fillstyle="none", label="goal")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(title=title, xscale="log", xlim=(0.15, 300), ylim=(len(lines), -1))
    axes.set_xticks([0.2, 0.5, 1, 2, 5, 10, 30, 100], ["20%", "50%", "1×", "2×", "5×", "10×", "30×", "100×"])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(places, [line.label for line in lines])
    axes.legend(loc="lower right")


def main() -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "speed", "font.size": 8})
    tables = [lines_of(section) for section in SECTIONS]
    heights = [len(lines) + 2 for lines in tables]
    figure, panels = pyplot.subplots(
        2, figsize=(9, 0.2 * sum(heights) + 1), height_ratios=heights, layout="constrained"
    )
    for axes, section, lines in zip(panels, SECTIONS, tables, strict=True):
        draw(axes, section, lines)
    panels[-1].set_xlabel("Speed of gst-sig / that of the peer or limit")
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
