"""knn(), Index and deform(), against brute force and the command. A GPU must give the bits of the CPU."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import gst_sig
import numpy as np
import pytest
from gst_sig import Error, Index, deform, knn
from numpy.testing import assert_allclose, assert_array_equal

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def brute_force(queries, reference, k):
    """Exact for small whole numbers."""
    queries, reference = np.asarray(queries, float), np.asarray(reference, float)
    with np.errstate(invalid="ignore"):
        squares = ((queries[:, None] - reference) ** 2).sum(-1)
    squares = np.c_[np.where(np.isfinite(squares), squares, np.nan), np.full((len(queries), k), np.nan)]
    order = np.argsort(squares, kind="stable")[:, :k]
    distances = np.sqrt(np.take_along_axis(squares, order, 1))
    return distances, np.where(np.isnan(distances), -1, order)


def assert_same(place, got, wanted):
    distances, indices = map(place.get, got)
    assert indices.dtype == np.int64
    assert (distances.shape, indices.shape) == (wanted[0].shape, wanted[1].shape)
    assert_array_equal(indices, wanted[1])
    assert_array_equal(distances, wanted[0].astype(distances.dtype))


def by_command(tmp_path, verb, rows, option, other, *flags):
    np.save(tmp_path / "rows.npy", rows)
    np.save(tmp_path / "other.npy", other)
    command = ["gst-sig", verb, "rows.npy", option, "other.npy", "-o", "out.npy", "--backend", "cpu", *flags]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)
    return np.load(tmp_path / "out.npy")


def cloud(rng, kind, count, dimensions):
    noise = rng.normal(size=(count, dimensions))
    choice = rng.random((count, 1))
    return {
        "floats": lambda: noise.astype("f4"),
        "doubles": lambda: noise,
        "bytes": lambda: rng.integers(0, 256, noise.shape, "u1"),
        "lattice": lambda: np.round(noise),
        "copies": lambda: np.where(choice < 0.9, np.floor(3 * choice) / 10, noise),
        "one place": lambda: noise * 0,
        "line": lambda: np.sort(choice, 0) * np.arange(dimensions),
        "clusters": lambda: 1000 * np.floor(4 * choice) + 1e-9 * noise,
        "strays": lambda: np.where(choice < 0.02, 1e140 * noise, noise),
        "holes": lambda: np.where(
            rng.random(noise.shape) < 0.3 / dimensions, [np.nan, np.inf][count % 2], noise
        ),
    }[kind]()


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6, 7, 17, 128, 130])
def test_the_nearest_in_any_dimension_with_ties_by_index(place, rng, dimensions):
    reference, queries = (rng.integers(0, 4, (count, dimensions)).astype("f4") for count in (700, 40))
    for k in (1, 5, 40):
        assert_same(
            place, knn(place.put(queries), place.put(reference), k), brute_force(queries, reference, k)
        )


@pytest.mark.parametrize("dimensions", [3, 20])
def test_every_size_around_a_leaf_and_k_above_it(place, rng, dimensions):
    for count in (0, 1, 2, 15, 16, 17, 31, 32, 33, 48, 49, 64, 65, 257, 513):
        reference, queries = (rng.integers(-9, 9, (rows, dimensions)) for rows in (count, 9))
        assert_same(
            place, knn(place.put(queries), place.put(reference), 20), brute_force(queries, reference, 20)
        )
    assert_same(
        place, knn(place.put(queries[:0]), place.put(reference), 2), brute_force(queries[:0], reference, 2)
    )


@pytest.mark.parametrize("dimensions", [3, 20])
@pytest.mark.parametrize("share", [0.2, 1])
def test_missing_and_infinite_points_match_nothing(place, rng, dimensions, share):
    reference, queries = (rng.integers(0, 9, (count, dimensions)).astype(float) for count in (300, 50))
    for points, spoiled in ((reference, share), (queries, 0.3)):
        rows = np.flatnonzero(rng.random(len(points)) < spoiled)
        points[rows, rows % dimensions] = rng.choice([np.nan, np.inf, -np.inf], len(rows))
    assert_same(place, knn(place.put(queries), place.put(reference), 3), brute_force(queries, reference, 3))


@pytest.mark.parametrize("dtype", TYPES)
def test_every_real_type(place, rng, dtype):
    for dimensions in (3, 20):
        reference, queries = (rng.integers(0, 100, (n, dimensions)).astype(dtype) for n in (200, 20))
        for points in (reference, reference + 0.25):
            got = knn(place.put(queries), place.put(points), 2)
            assert place.get(got[0]).dtype == (dtype if dtype[0] == "f" else "f8")
            assert_same(place, got, brute_force(queries, points, 2))


def test_any_strides_and_shape_of_queries(place, rng):
    reference, queries = (
        rng.integers(0, 50, (6, 400)).astype("f4"),
        rng.integers(0, 50, (3, 8, 10)).astype("f4"),
    )
    index = Index(place.put(reference).T[::2, ::2])
    wanted = brute_force(queries.T[::2].reshape(-1, 3), reference.T[::2, ::2], 2)
    turned = place.put(queries).swapaxes(0, 2)[::2]
    assert_same(place, index.query(turned, 2), [part.reshape(5, 8, 2) for part in wanted])
    assert_same(place, index.query(turned[0, 1], 2), [part[1] for part in wanted])


def test_vectors_are_points_in_one_dimension(place):
    got = knn(place.put([0.5, 7, 2]), place.put([3.0, 0, 9]), 2)
    assert_same(place, got, (np.array([[0.5, 2.5], [2, 4], [1, 2]]), np.array([[1, 0], [2, 0], [0, 1]])))


def test_many_batches(place, rng):
    count = 13000 if place.is_gpu else 4500
    reference, queries = rng.integers(0, 99, (30, 2)), rng.integers(0, 99, (count, 2)).astype(float)
    assert_same(
        place, knn(place.put(queries), place.put(reference), 512), brute_force(queries, reference, 512)
    )
    queries[-2, 1] = -1e200
    with pytest.raises(Error, match=rf"row {count - 2} \(counted from 0\) has the coordinate -1e\+200"):
        knn(place.put(queries), place.put(reference), 512)


@pytest.mark.parametrize(
    ("dimensions", "k", "options"),
    [(3, 4, {}), (3, 1, {"match_ratio": 0.8}), (40, 3, {"match_ratio": 0.98}), (40, 2, {"checks": 40})],
)
def test_knn_gives_the_bits_of_the_command(place, rng, tmp_path, dimensions, k, options):
    reference, queries = rng.normal(size=(2, 500, dimensions))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    wanted = by_command(tmp_path, "knn", queries, "--reference", reference, "-k", str(k), *flags)
    if "match_ratio" in options:
        assert 0 < (wanted[:, 0] < 0).sum() < 500
    # Bins are made only of a reference on the host.
    got = knn(place.put(queries), reference if "checks" in options else place.put(reference), k, **options)
    assert_same(place, got, (wanted[:, k:], wanted[:, :k]))


@pytest.mark.parametrize("dimensions", [3, 24])
def test_an_index_outlives_its_array_and_serves_any_options(place, rng, dimensions):
    reference = rng.integers(0, 30, (60, dimensions))[rng.integers(0, 60, 2000)].astype("f4")
    queries = rng.integers(0, 30, (30, dimensions)).astype("f4")
    given = place.put(reference.copy())
    index = Index(given, threads=1)
    given[:] = 0
    del given
    for k, shift in ((1, 0), (50, 0.5), (3, 0), (70, 2.0**-12)):
        moved = queries.astype(float) + shift
        assert_same(place, index.query(place.put(moved), k), brute_force(moved, reference, k))
        distances, indices = map(place.get, index.query(place.put(moved), k, checks=20 * k))
        assert_array_equal(distances, np.sqrt(((moved[:, None] - reference[indices]) ** 2).sum(-1)))
        with pytest.raises(Error, match="no option"):
            index.query(place.put(moved), magic=1)
    assert place.get(index.query(place.put(queries), output_type="f64")[0]).dtype == "f8"


def test_options_of_an_index_hold_until_a_query_gives_others():
    index = Index([0, 10], match_ratio=0.5)
    assert index.query([1, 4])[1].tolist() == [[0], [-1]]
    assert index.query([1, 4], match_ratio=None)[1].tolist() == [[0], [0]]
    assert index.query([1, 4])[1].tolist() == [[0], [-1]]


def test_threads_share_an_index(place, rng):
    reference, queries = rng.integers(0, 99, (2, 300, 3))
    index, there = Index(place.put(reference)), place.put(queries)
    wanted = brute_force(queries, reference, 40)
    with ThreadPoolExecutor(4) as pool:
        for k, got in enumerate(pool.map(lambda k: index.query(there, k), range(1, 41)), 1):
            assert_same(place, got, [part[:, :k] for part in wanted])


def test_ctrl_c_stops_a_long_search(place, rng):
    index = Index(place.put(rng.random((20000, 64), "f4")))
    query = place.put(rng.random(64, "f4"))
    endless = query.expand(10**8, 64) if place.is_gpu else np.broadcast_to(query, (10**8, 64))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            index.query(endless)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert place.get(index.query(query)[1]).shape == (1,)


def test_distances_beyond_their_type_are_warned_of(place):
    with pytest.warns(gst_sig.DataWarning, match="beyond the range of float16"):
        distances, _ = knn(place.put(np.array([60000], "f2")), place.put([-60000.0]))
    assert np.isinf(place.get(distances)).all()


@pytest.mark.parametrize(
    ("queries", "reference", "options", "message"),
    [
        (np.ones((4, 2)), np.ones((5, 3)), {}, r"has 3 dimensions, but the queries have the shape \(4, 2\)"),
        (np.ones(4), np.ones((5, 3)), {}, "last axis must hold the coordinates"),
        (np.ones(3), np.ones((2, 5, 3)), {}, r"must be \(points, dimensions\)"),
        (np.ones((4, 0)), np.ones((5, 0)), {}, "no columns"),
        (np.ones(3, "c8"), np.ones(3), {}, "the queries must be real"),
        (np.ones(3), np.ones(3, "c8"), {}, "the reference must be real"),
        (
            np.ones(3),
            np.array([1, np.inf, 1e200]),
            {},
            r"row 2 \(counted from 0\) has the coordinate 1e\+200",
        ),
        (np.ones(3), np.array([0, 1e-200]), {}, "squared distances vanish"),
        (np.ones(3), np.ones(3), {"k": 0}, "1 to 1024"),
        (np.ones(3), np.ones(3), {"k": 1.5}, "whole number"),
        (np.ones(3), np.ones(3), {"match_ratio": np.nan}, "match_ratio"),
        (np.ones(3), np.ones(3), {"output_type": "i32"}, "f32 or f64"),
    ],
)
def test_knn_names_what_is_wrong(place, queries, reference, options, message):
    with pytest.raises(Error, match=message):
        knn(place.put(queries), place.put(reference), **options)


def test_an_index_takes_no_k():
    with pytest.raises(Error, match="give it to query"):
        Index([1], k=2)


@pytest.mark.parametrize(
    "kind",
    ["floats", "doubles", "bytes", "lattice", "copies", "one place", "line", "clusters", "strays", "holes"],
)
def test_an_index_built_on_the_gpu_gives_the_bits_of_the_cpu(torch, rng, kind):
    for count, dimensions, k in ((70001, 3, 4), (20000, 2, 17), (33000, 8, 5), (9001, 33, 3)):
        reference, queries = cloud(rng, kind, count, dimensions), cloud(rng, kind, 4200, dimensions)
        got = knn(torch.from_numpy(queries).cuda(), torch.from_numpy(reference).cuda(), k)
        for there, here in zip(got, knn(queries, reference, k, backend="cpu"), strict=True):
            assert_array_equal(there.cpu().numpy(), here)


@pytest.mark.parametrize("dimensions", [3, 20])
def test_queries_and_reference_in_different_places(torch, rng, dimensions):
    reference, queries = rng.integers(0, 99, (2, 300, dimensions)).astype("f2")
    wanted = knn(queries, reference, 3, backend="cpu", match_ratio=0.9)
    uploaded = Index(reference).query(torch.from_numpy(queries).cuda(), 3, match_ratio=0.9)
    assert all(part.is_cuda for part in uploaded)
    for got in (
        [part.cpu().numpy() for part in uploaded],
        knn(queries, torch.from_numpy(reference).cuda(), 3, match_ratio=0.9),
        knn(queries, reference, 3, backend="cuda", match_ratio=0.9),
    ):
        assert_array_equal(got, wanted)
    assert_array_equal(*(knn(queries, reference, 3, checks=30, backend=name) for name in ("cuda", "cpu")))
    with pytest.raises(Error, match="on a GPU and is computed there"):
        knn(queries, torch.from_numpy(reference).cuda(), backend="cpu")


def graph_of(rng, count=30):
    return rng.random((count, 3)), np.eye(3) + rng.normal(0, 0.2, (count, 3, 3)), rng.normal(size=(count, 3))


def deform_by_formula(points, nodes, rotations, translations, neighbours=3):
    distances, nearest = brute_force(points, nodes, neighbours + 1)
    weights, nearest = (1 - distances[:, :-1] / distances[:, -1:]) ** 2, nearest[:, :-1]
    moved = np.einsum("pnij,pnj->pni", rotations[nearest], points[:, None] - nodes[nearest])
    return np.einsum("pn,pni->pi", weights, moved + (nodes + translations)[nearest]) / weights.sum(1)[:, None]


def test_deform_follows_each_change_of_the_graph(place, rng):
    points, graph = rng.random((300, 3)), graph_of(rng)
    points[7, 1] = np.nan
    for changed, neighbours in ((0, 3), (1, 3), (2, 3), (None, 3), (None, 9)):
        if changed is not None:
            graph[changed][5] += 0.25
        got = deform(place.put(points), *map(place.put, graph), neighbours=neighbours)
        assert_allclose(place.get(got), deform_by_formula(points, *graph, neighbours), atol=1e-12)


@pytest.mark.parametrize(("dtype", "has_places"), [("f4", True), ("f8", False), ("i2", True)])
def test_deform_gives_the_bits_of_the_command(place, rng, tmp_path, dtype, has_places):
    points = (100 * rng.random((500, 3))).astype(dtype)
    nodes, rotations, translations = graph_of(rng)
    nodes = 100 * nodes if has_places else rng.choice(500, 30, replace=False)
    table = np.c_[nodes, rotations.reshape(-1, 9), translations]
    got = place.get(deform(place.put(points), nodes, rotations.reshape(-1, 9), translations))
    assert got.dtype == dtype
    assert_array_equal(got, by_command(tmp_path, "deform", points, "--graph", table))


@pytest.mark.parametrize("dtype", TYPES)
def test_deform_takes_every_real_type(place, rng, dtype):
    points = rng.integers(0, 100, (50, 3)).astype(dtype)
    nodes, rotations, translations = graph_of(rng)
    graph = (100 * nodes).astype("i4"), rotations.astype("f4"), translations.astype("f2")
    got = deform(place.put(points), *map(place.put, graph), output_type="f64")
    assert_allclose(
        place.get(got), deform_by_formula(*(a.astype(float) for a in (points, *graph))), atol=1e-10
    )
    still = deform(place.put(points), nodes, [np.eye(3)] * 30, 0 * translations)
    assert place.get(still).dtype == dtype
    assert_array_equal(place.get(still), points)


def test_deform_takes_any_shape_and_strides_and_out(place, rng):
    cells, (nodes, rotations, translations) = rng.random((5, 20, 6)), graph_of(rng)
    wanted = deform(cells[..., ::2].reshape(-1, 3), nodes, rotations, translations).reshape(5, 20, 3)
    there = place.put(cells)
    graph = nodes, place.put(rotations.T.copy()).swapaxes(0, 2), translations
    assert_array_equal(place.get(deform(there[2, 3, ::2], *graph)), wanted[2, 3])
    assert place.get(deform(there[:0, :, ::2], *graph)).shape == (0, 20, 3)
    out = place.put(np.zeros((3, 20, 5))).swapaxes(0, 2)
    assert deform(there[..., ::2], *graph, out=out) is out
    assert_array_equal(place.get(out), wanted)


def test_deform_in_many_batches(place, rng):
    points, graph = rng.random((1000, 3)), graph_of(rng)
    repeats = 3000 if place.is_gpu else 500
    got = place.get(deform(place.put(np.tile(points, (repeats, 1))), *graph))
    assert (got.reshape(repeats, -1, 3) == deform(points, *graph)).all()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"points": np.ones((3, 8))}, "last axis must hold x, y and z"),
        ({"points": np.ones((8, 3), "c8")}, "the points must be real"),
        ({"points": np.full((8, 3), np.nan), "output_type": "i32"}, "missing, which int32 cannot hold"),
        ({"nodes": np.ones((5, 2))}, r"must be \(m, 3\)"),
        ({"nodes": np.array([0, 1, 2, 3, 8])}, "node 4: point 8 is out of range"),
        ({"nodes": np.array([0, -1, 2, 3, 4])}, "node 1: point -1 is no row"),
        ({"rotations": np.ones((4, 3, 3))}, r"must be \(5, 3, 3\) for 5 nodes"),
        ({"rotations": np.full((5, 9), np.inf)}, "node 0: column 'r00' is infinite"),
        ({"translations": np.ones(3)}, r"must be \(5, 3\)"),
        ({"neighbours": 5}, "has 5 nodes, but neighbours=5 needs 6"),
        (
            {"nodes": np.ones((0, 3)), "rotations": np.ones((0, 9)), "translations": np.ones((0, 3))},
            "has 0 nodes",
        ),
        ({"output_type": "cf32"}, "complex"),
    ],
)
def test_deform_names_what_is_wrong(place, rng, wrong, message):
    names = ("points", "nodes", "rotations", "translations")
    given = dict(zip(names, (np.ones((8, 3)), *graph_of(rng, 5)), strict=True)) | wrong
    with pytest.raises(Error, match=message):
        deform(**{name: place.put(value) if name in names else value for name, value in given.items()})


def test_points_on_the_host_with_a_graph_or_the_backend_on_the_gpu(torch, rng):
    points, graph = rng.random((300, 3)), [part.astype("f4") for part in graph_of(rng)]
    wanted = deform(points, *graph)
    assert_array_equal(deform(points, *(torch.from_numpy(part).cuda() for part in graph)), wanted)
    assert_array_equal(deform(points, *graph, backend="cuda"), wanted)


def test_work_follows_the_callers_stream(torch, rng):
    points, graph = rng.random((5000, 3)), graph_of(rng)
    ready = torch.from_numpy(points).cuda()
    torch.cuda.synchronize()

    def late():
        there = torch.zeros_like(ready)
        torch.cuda._sleep(50_000_000)
        return there.add_(ready)

    with torch.cuda.stream(torch.cuda.Stream()):
        index = Index(late())
        assert_array_equal(index.query(late(), 2)[1].cpu().numpy(), knn(points, points, 2)[1])
        assert_array_equal(deform(late(), *graph).cpu().numpy(), deform(points, *graph))


def test_no_points_cross_the_bus(torch, rng, tmp_path):
    points, descriptors = torch.rand(200_000, 3, device="cuda"), torch.rand(20_000, 32, device="cuda")
    graph = graph_of(rng)
    deform(points, *graph)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        knn(points, points, 4, match_ratio=0.9)
        knn(descriptors, descriptors, checks=50)
        deform(points, *graph)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any("move_to_children" in event["name"] for event in events)
    copies = [event for event in events if event.get("cat") == "gpu_memcpy" and "DtoD" not in event["name"]]
    assert 0 < sum(copy["args"]["bytes"] for copy in copies) < 1000


def test_cupy_and_jax(torch, rng):
    cupy, jax = pytest.importorskip("cupy"), pytest.importorskip("jax")
    points, graph = rng.random((300, 3), "f4"), graph_of(rng)
    for put, get in ((cupy.asarray, cupy.asnumpy), (jax.numpy.asarray, np.asarray)):
        there = put(points)
        got = *knn(there, there, 2), knn(there, points, 2)[0], deform(there, *graph)
        wanted = *knn(points, points, 2), knn(points, points, 2)[0], deform(points, *graph)
        for part, same in zip(got, wanted, strict=True):
            assert type(part) is type(there)
            assert_array_equal(get(part), same)
