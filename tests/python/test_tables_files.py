"""gst_sig.tables on compressed files, JSON lines and workbooks that pandas wrote."""

import pandas as pd
import pytest
from gst_sig import tables
from pandas.testing import assert_frame_equal

FRAME = pd.DataFrame(
    {"time": pd.date_range("2026-01-01", periods=3, freq="250ms"), "v": [0.5, None, 2], "n": [1, 2, 3]}
)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.xz", "a.jsonl", "a.jsonl.bz2", "a.xlsx"])
def test_it_reads_like_the_plain_table(name, tmp_path):
    path = tmp_path / name
    if "xlsx" in name:
        pytest.importorskip("openpyxl")
        FRAME.to_excel(path, index=False, engine="openpyxl")
    elif "jsonl" in name:
        FRAME.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        FRAME.to_csv(path, index=False)
    FRAME.to_csv(tmp_path / "plain.csv", index=False)
    assert_frame_equal(tables.read(path).to_pandas(), tables.read(tmp_path / "plain.csv").to_pandas())
