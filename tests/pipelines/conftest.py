import os
import shutil
from pathlib import Path

import pytest
from product import sig


def pytest_configure(config):
    config.addinivalue_line("markers", "measures_memory: caps or measures the memory of the command")


@pytest.fixture(autouse=True)
def sanitized(request):
    """Whether the command was built with AddressSanitizer, as .ci/sanitize tells."""
    is_sanitized = "SIG_SANITIZED" in os.environ
    if is_sanitized and request.node.get_closest_marker("measures_memory"):
        pytest.skip("AddressSanitizer takes memory of its own")
    return is_sanitized


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ramp():
    """ramp.csv, whose value is ten times its time."""
    Path("ramp.csv").write_text("time,level\n0,0\n1,10\n2,20\n")


@pytest.fixture
def arrow_program():
    """The path of gst-sig-arrow. A build without Apache Arrow has none, and skips the test."""
    built = Path(shutil.which("gst-sig")).parents[1] / "formats/parquet/program"
    return (
        shutil.which("gst-sig-arrow", path=built)
        or shutil.which("gst-sig-arrow")
        or pytest.skip("no Apache Arrow")
    )


@pytest.fixture(scope="session")
def has_gpu():
    return any(line.startswith(b"cuda (") for line in sig("info").stdout.splitlines())


@pytest.fixture(params=["cpu", "cuda"])
def backend(request, has_gpu):
    if request.param == "cuda" and not has_gpu:
        pytest.skip("no usable GPU")
    return request.param
