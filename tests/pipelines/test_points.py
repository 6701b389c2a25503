"""knn, deform and the formats of points, as a user runs them, against SciPy."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from product import ROOT, error_of, finish, launch, names_in, shell, sig, table
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

TRANSFORM = "r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz"
PLY_TYPES = {"f4": "float", "f8": "double", "u1": "uchar", "i2": "short", "u4": "uint"}


@pytest.fixture
def rng():
    return np.random.default_rng(6)


@pytest.fixture
def samples():
    for name in ("cloud.ply", "graph.csv"):
        shutil.copy(ROOT / "pipelines/samples" / name, name)


def write_vecs(path, rows):
    Path(path).write_bytes(b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in rows))


def write_graph(rng, nodes, key="x,y,z"):
    """Writes graph.csv, and returns each node's matrix and translation."""
    matrices = Rotation.from_rotvec(rng.normal(0, 0.3, (len(nodes), 3))).as_matrix()
    shifts = rng.normal(0, 0.1, (len(nodes), 3))
    rows = np.column_stack([nodes, matrices.reshape(-1, 9), shifts])
    np.savetxt("graph.csv", rows, "%.17g", ",", header=f"{key},{TRANSFORM}", comments="")
    return matrices, shifts


def deformed(points, nodes, matrices, shifts, neighbours=3):
    distances, near = KDTree(nodes).query(points, neighbours + 1)
    weights = (1 - distances[:, :-1] / distances[:, -1:]) ** 2
    result = np.zeros(points.shape)
    for weight, j in zip((weights / weights.sum(1)[:, None]).T, near.T, strict=False):
        result += weight[:, None] * (
            (matrices[j] @ (points - nodes[j])[..., None])[..., 0] + nodes[j] + shifts[j]
        )
    return result


def binary_mesh(vertices, faces, order="<"):
    """The header, the vertices and the faces of a PLY file."""
    lines = ["ply", f"format binary_{'little' if order == '<' else 'big'}_endian 1.0"]
    lines += [f"element vertex {len(vertices)}"]
    lines += [f"property {PLY_TYPES[vertices.dtype[name].str[1:]]} {name}" for name in vertices.dtype.names]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    records = np.zeros(len(faces), [("size", "u1"), ("corners", order + "i4", 3)])
    records["size"], records["corners"] = 3, faces
    stored = vertices.astype(vertices.dtype.newbyteorder(order))
    return "\n".join(lines).encode(), stored.tobytes(), records.tobytes()


def xyz_of(vertices):
    return np.column_stack([vertices[axis] for axis in "xyz"]).astype(float)


def test_a_mesh_is_converted_as_it_is_or_loses_its_faces_with_a_warning(samples):
    sig("convert cloud.ply -o copy.ply --strict")
    original = Path("cloud.ply").read_bytes()
    assert Path("copy.ply").read_bytes() == original
    assert sig("convert - --input-format ply --output-format ply", input=original).stdout == original
    assert b"rows:    144\n" in sig("info cloud.ply").stdout

    done = sig("convert cloud.ply")
    assert "left out: 121 faces" in done.stderr
    np.testing.assert_array_equal(table(done.stdout), np.loadtxt("cloud.ply", skiprows=10, max_rows=144))
    assert "121 faces" in error_of("convert cloud.ply -o a.npy --strict", 1)


def test_resampled_vertices_have_no_faces_even_if_they_are_as_many(samples):
    done = sig("resample cloud.ply --input-rate 1000 --rate 999 --method linear --output-format ply")
    assert b"element vertex 144\n" in done.stdout
    assert b"face" not in done.stdout
    assert "left out: 121 faces" in done.stderr


def test_a_cut_off_mesh_replaces_nothing(samples):
    Path("cut.ply").write_bytes(Path("cloud.ply").read_bytes()[:-9])
    assert error_of("convert cut.ply -o out.ply", 1).startswith(
        "cut.ply: line 275, element 'face' 121 of 121"
    )
    assert "out.ply" not in names_in()


def test_an_array_becomes_a_cloud_in_a_file_or_a_pipe(rng):
    points = rng.random((1000, 3), "f4")
    np.save("points.npy", points)
    sig("convert points.npy -o points.ply")
    data = Path("points.ply").read_bytes()
    properties = b"property float x\nproperty float y\nproperty float z\n"
    assert data.endswith(b"element vertex 1000\n" + properties + b"end_header\n" + points.tobytes())
    assert sig("convert points.npy --output-format ply").stdout == data


@pytest.mark.measures_memory
def test_faces_wait_for_a_slow_reader_outside_memory():
    header, vertices, faces = binary_mesh(np.zeros(1, [("x", "f4")]), np.zeros((1_000_000, 3)))
    with open("big.ply", "wb") as file:
        file.writelines([header.replace(b"face 1000000", b"face 12000000"), vertices, *[faces] * 12])
    measure = "import os, sys; pid = os.spawnvp(os.P_NOWAIT, 'gst-sig', sys.argv[1:]); "
    measure += "print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"
    job = f'{sys.executable} -c "{measure}" gst-sig convert big.ply --output-format ply -q'
    assert int(shell(f"{job} | (sleep 1; cmp - big.ply)").stderr) < 100 * 1024
    Path("big.ply").unlink()


@pytest.mark.parametrize(("name", "dtype"), [("fvecs", "f4"), ("bvecs", "u1"), ("ivecs", "i4")])
def test_vectors_are_known_by_extension_or_by_flag(rng, name, dtype):
    rows = rng.integers(0, 256, (50, 7)).astype(dtype)
    write_vecs(f"a.{name}", rows)
    sig(f"convert a.{name} -o file.npy")
    sig(f"convert - --input-format {name} -o pipe.npy", input=Path(f"a.{name}").read_bytes())
    launch(f"filesrc location=a.{name} ! sigvecsparse ! signpyenc ! filesink location=launched.npy")
    for result in ("file.npy", "pipe.npy", "launched.npy"):
        assert np.load(result).dtype == dtype
        np.testing.assert_array_equal(np.load(result), rows)


@pytest.mark.parametrize(("dimensions", "k", "centre"), [(3, 5, 4e6), (40, 3, 0)])
def test_exact_neighbours_are_those_of_scipy(rng, backend, dimensions, k, centre):
    reference, queries = np.split(rng.normal(centre, 1, (3300, dimensions)), [3000])
    np.save("reference.npy", reference)
    np.save("queries.npy", queries)
    sig(f"knn queries.npy --reference reference.npy -k {k} --backend {backend} -o near.npy")
    distances, indices = KDTree(reference).query(queries, k)
    np.testing.assert_array_equal(np.load("near.npy")[:, :k], indices)
    np.testing.assert_allclose(np.load("near.npy")[:, k:], distances, 1e-12)


def test_sift_text_is_matched_against_bvecs(rng, backend):
    reference = rng.integers(0, 200, (2000, 128)).astype("u1")
    queries = np.vstack([reference[:90] + rng.integers(0, 9, (90, 128)), rng.integers(0, 200, (10, 128))])
    write_vecs("base.bvecs", reference)
    keypoints = [f"1.5 2.5 3.5 0.1\n {' '.join(map(str, row))}\n" for row in queries]
    Path("image.key").write_text("100 128\n" + "".join(keypoints))
    job = f"knn image.key --reference base.bvecs -k 2 --match-ratio 0.8 --backend {backend}"
    wanted = np.r_[np.arange(90), np.full(10, -1)]
    exact = table(sig(job).stdout)
    np.testing.assert_array_equal(exact[:, 0], wanted)
    np.testing.assert_allclose(exact[:, 2:], KDTree(reference).query(queries, 2)[0], 2e-6)
    assert np.mean(table(sig(job + " --checks 200").stdout)[:, 0] == wanted) > 0.9


def test_a_sorted_first_column_is_a_coordinate_and_rows_keep_their_numbers(backend):
    Path("queries.xyz").write_text("2\n1 0 0 255\n9 0 4 17\n")
    Path("falling.xyz").write_text("# three points, east to west\n9 0 0\n5 0 0\n1 0 0\n")
    Path("newest.csv").write_text("time,x,y,z\n3,9,0,0\n2,5,0,0\n1,1,0,0\n")
    for reference in ("falling.xyz", "newest.csv"):
        job = f"knn queries.xyz --reference {reference} -k 1 --strict --style plain --backend {backend}"
        assert table(sig(job).stdout).tolist() == [[2, 0], [0, 4]]


def test_the_neighbours_of_a_mesh_are_no_mesh(samples):
    data = sig("knn cloud.ply --reference cloud.ply -k 1 --output-format ply").stdout
    assert b"face" not in data
    rows = np.frombuffer(data.split(b"end_header\n")[1]).reshape(-1, 2)
    np.testing.assert_array_equal(rows, np.column_stack([np.arange(144), np.zeros(144)]))


@pytest.mark.parametrize("order", "<>")
def test_a_binary_mesh_is_deformed_and_keeps_all_else(rng, backend, order):
    vertices = np.zeros(70_000, [("red", "u1"), ("x", "f4"), ("y", "f4"), ("z", "f8"), ("label", "u4")])
    for axis in "xyz":
        vertices[axis] = rng.random(len(vertices))
    vertices["red"], vertices["label"] = rng.integers(0, [[256], [2**32]], (2, len(vertices)))
    header, stored, faces = binary_mesh(vertices, rng.integers(0, len(vertices), (100_000, 3)), order)
    Path("mesh.ply").write_bytes(header + stored + faces)
    rows = np.r_[rng.choice(len(vertices) - 1, 49, replace=False), len(vertices) - 1]
    transforms = write_graph(rng, rows, "point")
    sig(f"deform mesh.ply --graph graph.csv --neighbours 4 --strict --backend {backend} -o out.ply")

    data = Path("out.ply").read_bytes()
    assert data.startswith(header)
    assert data[len(header) + len(stored) :] == faces
    got = np.frombuffer(data, vertices.dtype.newbyteorder(order), len(vertices), len(header))
    points = xyz_of(vertices)
    np.testing.assert_allclose(xyz_of(got), deformed(points, points[rows], *transforms, 4), atol=2e-7)
    for name in ("red", "label"):
        np.testing.assert_array_equal(got[name], vertices[name])


def test_xyz_text_is_deformed_and_spelled_as_it_was(rng, backend):
    points = np.column_stack([np.sort(rng.random(200)), rng.random((200, 2)), rng.integers(0, 256, 200)])
    np.savetxt("scan.xyz", points, "%.17g", header="200", comments="")
    transforms = write_graph(rng, np.arange(0, 200, 10), "point")
    job = f"deform scan.xyz --graph graph.csv --points scan.xyz --strict --backend {backend}"
    got = np.loadtxt(sig(job).stdout.splitlines())
    np.testing.assert_allclose(got[:, :3], deformed(points[:, :3], points[::10, :3], *transforms), atol=1e-12)
    np.testing.assert_array_equal(got[:, 3], points[:, 3])


def test_integer_coordinates_are_rounded_with_a_warning_or_given_a_new_type(rng):
    vertices = np.array([(1, 2, 3, 9), (40, 50, 60, 8)], [(name, "i2") for name in ("x", "y", "z", "label")])
    Path("voxels.ply").write_bytes(b"".join(binary_mesh(vertices, [[0, 1, 1]])))
    nodes = rng.random((6, 3)) * 60
    wanted = deformed(xyz_of(vertices), nodes, *write_graph(rng, nodes))
    assert "6 values are rounded" in sig("deform voxels.ply --graph graph.csv -o whole.ply").stderr
    np.testing.assert_array_equal(table(sig("convert whole.ply").stdout)[:, :3], wanted.round())
    sig("deform voxels.ply --graph graph.csv --output-type f64 --strict -o fine.ply")
    assert b"property double z\nproperty short label\n" in Path("fine.ply").read_bytes()
    np.testing.assert_allclose(table(sig("convert fine.ply").stdout)[:, :3], wanted, atol=1e-4)


def test_the_files_that_flags_name_are_needed_and_never_overwritten(samples):
    assert error_of("knn cloud.ply -k 2", 2) == "knn needs --reference"
    assert error_of("deform cloud.ply", 2) == "deform needs --graph"
    shutil.copy("graph.csv", "points.csv")
    for job in (
        "knn cloud.ply --reference graph.csv -o graph.csv",
        "deform cloud.ply --graph graph.csv -o graph.csv",
        "deform cloud.ply --graph graph.csv --points points.csv -o points.csv",
    ):
        assert "also an input" in error_of(job, 2)


@pytest.mark.parametrize(
    "job", ["knn cloud.ply --reference graph.csv -k 3", "deform cloud.ply --graph graph.csv"]
)
def test_the_printed_pipeline_gives_the_same_file(samples, job):
    sig(job + " -o command.ply")
    launch(sig(job + " -o launched.ply --print-pipeline").stdout.decode())
    assert Path("launched.ply").read_bytes() == Path("command.ply").read_bytes()


def test_the_example_replaces_the_graph_between_two_buffers():
    rows = table(finish([sys.executable, ROOT / "pipelines/examples/replace_graph.py"]).stdout)
    angles = np.radians(rows[:, 0])
    assert len(set(angles)) > 3
    np.testing.assert_allclose(
        rows[:, 1:], np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), atol=1e-5
    )


@pytest.mark.parametrize("job", ["knn --reference cloud.ply", "deform --graph graph.csv"])
@pytest.mark.parametrize(
    ("name", "cells", "wanted"),
    [
        ("time", ["2026-03-01T10:00:02Z", "2026-03-01T10:00:01Z"], None),
        ("time", ["10:00:01", "10:00:07"], None),
        ("time [min]", ["3", "5"], None),
        ("time", ['"3"', "5e0"], ["3", "5"]),
    ],
)
def test_times_of_any_spelling_pass_through(samples, job, name, cells, wanted):
    Path("in.csv").write_text(f"{name},x,y,z\n" + "".join(f"{cell},0,0,0\n" for cell in cells))
    lines = sig(f"{job} in.csv --strict").stdout.decode().splitlines()
    assert [line.split(",")[0] for line in lines] == [name, *(wanted or cells)]


def test_no_point_is_dropped_for_want_of_a_time():
    rows = "".join(f"{row},{row}\n" for row in range(100_000))
    Path("long.csv").write_text(f"time,v\n{rows},-5\n100001,-9\n")
    Path("short.csv").write_text("v\n-9\n")
    assert table(sig("knn short.csv --reference long.csv --strict").stdout).tolist() == [[100_001, 0]]
    assert "line 100002: it has no time; --time none" in error_of("knn long.csv --reference short.csv", 1)


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize(
    ("header", "missing", "row"),
    [
        ("", "nan nan nan", "1 2 3"),
        ("", '"",,', "1,2,3"),
        ("x,y,z\n", "NA,NA,NA", "1,2,3"),
        ("x,y,z\n", '"",,', "1,2,3"),
        ("", "p,NaN,NaN,NaN", "q,1,3,2"),
    ],
)
def test_missing_points_at_the_top_are_counted(header, missing, row, count):
    Path("scan.txt").write_text(header + f"{missing}\n" * count + f"{row}\n" * 2)
    lines = sig("knn scan.txt --reference scan.txt --strict --style plain").stdout.decode().splitlines()
    assert [line.split(",")[-2] for line in lines[1:]] == ["-1"] * count + [str(count)] * 2
    sig("convert scan.txt -o scan.npy")
    assert np.isnan(np.load("scan.npy")).all(1).tolist() == [True] * count + [False] * 2


def test_a_first_label_without_a_point_is_counted():
    Path("marks.csv").write_text("name,x,y,z\np,,,\nq,1,3,2\n")
    result = sig("knn marks.csv --reference marks.csv --strict").stdout
    assert result == b"name,index1,distance1\np,-1,\nq,1,0\n"


@pytest.mark.parametrize(("before", "after"), [(0, 2), (2, 0), (131_070, 2), (131_071, 2), (131_072, 2)])
def test_an_empty_row_is_warned_of_wherever_it_is(before, after):
    """Lines have 8 bytes, so the long files have it around the end of the first block."""
    empty = "   ,   \n" if before > 2 else ",\n"
    Path("gap.csv").write_text("aaa,bbb\n" + "1.5,2.5\n" * before + empty + "1.5,2.5\n" * after)
    Path("one.csv").write_text("aaa,bbb\n0,0\n")
    assert f"line {before + 2}: an empty row is skipped" in sig("knn one.csv --reference gap.csv").stderr


def test_a_first_point_with_a_label_is_no_header():
    Path("marks.txt").write_text("P1 1.5 2.5 3.5\nP2 5.5 1.5 2.5\nP3 7.5 7.5 1.5\n")
    assert sig("knn marks.txt --reference marks.txt --strict").stdout == b"P1 0 0\nP2 1 0\nP3 2 0\n"
    Path("whole.txt").write_text("P1 1 2 3\nP2 5 1 2\nP3 7 7 1\n")
    done = sig("knn whole.txt --reference whole.txt")
    assert done.stdout == b"P1 0 0\nP2 1 0\nP3 2 0\n"
    assert "line 1: it is taken as a point" in done.stderr


def test_a_first_row_that_counts_the_columns_brings_a_warning():
    Path("frame.csv").write_text("0,1,2\n0.5,1.5,2.25\n7.5,7.5,1.5\n")
    Path("query.csv").write_text("7,7,1\n")
    assert "frame.csv: line 1: it is taken as a point" in sig("knn query.csv --reference frame.csv").stderr
    named = sig("knn frame.csv --header yes --reference query.csv --strict --style plain")
    assert len(named.stdout.splitlines()) == 3


def test_a_first_column_that_numbers_the_rows_brings_a_warning():
    Path("frame.csv").write_text(",a,b\n0,1.5,2.25\n1,7.5,1.5\n")
    assert "frame.csv: column 1 has no name" in sig("knn frame.csv --reference frame.csv").stderr
    Path("named.csv").write_text(",x,y,z\n0,1.5,2.25,1\n1,7.5,1.5,1\n")
    assert len(sig("knn named.csv --reference named.csv --strict").stdout.splitlines()) == 3


def test_digits_round_distances_but_no_index():
    np.save("line.npy", np.arange(20_000.0))
    Path("query.csv").write_text("12345.123456\n")
    assert sig("knn query.csv --reference line.npy -k 2 --digits 3").stdout == b"12345,12346,0.123,0.877\n"


def test_map_coordinates_that_are_declared_as_floats_bring_a_warning():
    header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nend_header\n"
    harmless = "0.123456789012\n4000000.2\n5000000.500000\n"
    Path("far.ply").write_text(header + harmless + "5000000.123\n")
    assert "'5000000.123' is read as 5000000, since" in error_of(
        "knn far.ply --reference far.ply --strict", 1
    )
    Path("near.ply").write_text(header + harmless + "1.23457e+08\n")
    sig("knn near.ply --reference near.ply --strict")
