"""gst_sig.tables on NetCDF-4 and SigMF, in a process that has libhdf5 loaded already."""

import numpy as np
import pandas as pd
import pytest
from gst_sig import tables


def test_netcdf(tmp_path):
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("time", 2)
        file.createVariable("time", "i4", "time")[:] = [0, 6]
        file["time"].units = "hours since 2026-01-01"
        file.createVariable("v", "f4", "time")[:] = [0.5, 2]
    frame = tables.read(tmp_path / "a.nc").to_pandas()
    assert frame["time"][1] == pd.Timestamp("2026-01-01T06:00Z")
    assert (frame["v"].tolist(), frame["v"].dtype) == ([0.5, 2], np.float32)


def test_sigmf(tmp_path):
    (tmp_path / "a.sigmf-meta").write_text('{"global": {"core:datatype": "ci8", "core:sample_rate": 2}}')
    (tmp_path / "a.sigmf-data").write_bytes(bytes([1, 2, 3, 4]))
    assert tables.read(tmp_path / "a.sigmf-meta").to_pandas().to_numpy().tolist() == [[0, 1, 2], [0.5, 3, 4]]
