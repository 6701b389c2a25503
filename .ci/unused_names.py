"""Finds using-declarations and namespace aliases that their file never uses.

clang-tidy's checks for these do not look into the sources that a unity file includes.
"""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(r"^ *(?:using [\w:]*::(\w+);|namespace (\w+) =)", re.MULTILINE)


def unused_names(path: Path) -> list[str]:
    code = re.sub(r"//.*", "", path.read_text())
    names = [used or alias for used, alias in DECLARATION.findall(code)]
    return [name for name in names if len(re.findall(rf"\b{name}\b", code)) == 1]


if __name__ == "__main__":
    faults = [f"{path}: {name} is never used" for path in sys.argv[1:] for name in unused_names(Path(path))]
    sys.exit("\n".join(faults) or 0)
