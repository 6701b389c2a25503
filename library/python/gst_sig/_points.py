"""Nearest neighbours and deformation."""

import threading
from collections.abc import Mapping
from typing import Any

from . import _core
from ._call import call, call_in
from ._errors import Error
from ._libraries import library_of
from ._options import new_context, set_options, texts_of


class Index:
    """Points that are searched many times. It keeps a copy of them, and their tree.

    >>> index = Index([[0, 0], [3, 4], [6, 8]])
    >>> index.query([[6, 8]], k=2)
    (array([[0., 5.]]), array([[2, 1]]))

    `reference` and the options are those of knn(). Options given here hold for every query that does not
    give them itself. The tree of an array on a GPU is built and kept there. That of an array on the CPU is
    built on the CPU, or with backend="cuda" on the GPU, and on a GPU that later queries come from.

    One index serves any k and options, and any number of threads, which take turns.
    """

    __module__ = "gst_sig"

    def __init__(self, reference: Any, **options: Any) -> None:
        if "k" in options:
            raise Error("an Index serves any 'k'; give it to query()")
        self._defaults = options
        self._texts = texts_of(options)
        self._context = new_context(self._texts)
        self._lock = threading.Lock()
        call_in(self._context, "index", library_of(reference), (reference,))

    def query(self, queries: Any, k: int = 1, **options: Any) -> tuple[Any, Any]:
        """Returns the distances and indices of each query's k nearest points. See knn()."""
        with self._lock:
            self._use({**self._defaults, **options, "k": k})
            distances, indices = call_in(self._context, "knn", library_of(queries), (queries,))
        return distances, indices

    def _use(self, options: Mapping[str, object]) -> None:
        texts = texts_of(options)
        for name, _ in self._texts:
            _core.set_option(self._context, name, None)
        self._texts = texts
        set_options(self._context, texts)


def knn(queries: Any, reference: Any, k: int = 1, **options: Any) -> tuple[Any, Any]:
    """Finds the k nearest reference points of each query, and returns their distances and indices.

    >>> knn([[0, 0], [6, 8]], [[3, 4], [6, 8]], k=2)
    (array([[ 5., 10.],
           [ 0.,  5.]]), array([[0, 1],
           [1, 0]]))

    queries: (n, d), or any shape with the d coordinates last.
    reference: (m, d). In one dimension, either array may be a vector.
    k: 1 to 1024.

    Both results are (n, k), nearest first, in the library and on the device of `queries`. Distances are
    Euclidean, and have the queries' float type, or float64 for integers. Indices are int64.

    The search is exact, by a k-d tree in few dimensions and a full scan in many. Ties go to the lower index,
    on the CPU and on a GPU alike. A point with a NaN or an infinite coordinate matches nothing. Where there
    is no neighbour, as when k is above m, the index is -1 and the distance is NaN.

    If either array is on a GPU, the search runs there, and the other array is uploaded if need be. They
    cannot be on two different GPUs. To search the same points again, use Index.

    Options:
    checks: look at only about this many reference points, best bin first. It is faster in many dimensions,
        and may miss a nearer point. A reference that is on a GPU is searched exactly all the same.
    match_ratio: Lowe's test. The first index becomes -1 unless the first distance is below this share of the
        second. It works with k=1 too.
    output_type: "f32" or "f64", for the distances.
    backend: "auto", "cpu" or "cuda", for arrays on the CPU; `device` is then the number of the GPU.
    threads: the most CPU threads; by default one for each core.
    """
    is_on_gpu = library_of(queries).is_on_gpu
    # A tree that only a GPU will search is built there.
    place = {"backend": "cuda", "device": queries.__dlpack_device__()[1]} if is_on_gpu else {}
    return Index(reference, **{**options, **place}).query(queries, k, **options)


def deform(
    points: Any,
    nodes: Any,
    rotations: Any,
    translations: Any,
    *,
    neighbours: int = 3,
    out: Any = None,
    **options: Any,
) -> Any:
    """Warps points by an embedded deformation graph (Sumner, Schmid and Pauly, 2007).

    >>> nodes = [[0, 0, 0], [9, 0, 0]]
    >>> deform([[1.0, 0, 0], [8, 0, 0]], nodes, [np.eye(3)] * 2, [[0, 0, 0], [0, 0, 2]], neighbours=1)
    array([[1., 0., 0.],
           [8., 0., 2.]])

    points: (n, 3), or any shape with x, y and z last.
    nodes: (m, 3) positions g, or (m,) numbers of the rows of `points` that hold them.
    rotations: (m, 3, 3) matrices R, or (m, 9) by rows. They may also scale and shear.
    translations: (m, 3) shifts t.
    neighbours: how many of the nearest nodes move a point. It must be less than m.
    out: an array for the result, which must not overlap an input.

    A point v becomes the weighted mean of R (v - g) + g + t over those nodes, computed in float64. The weight
    is (1 - d / d_max)^2, where d is the distance to the node and d_max to the nearest node not used. A point
    with a NaN or an infinite coordinate becomes NaN.

    The result has the shape, type, library and device of `points`, so integers are rounded. The graph may be
    on the CPU or on a GPU, wherever the points are. Later calls with the same nodes reuse their search.

    Options:
    output_type: the type of the result, such as "f32" or "f64".
    backend: "auto", "cpu" or "cuda", for points on the CPU; `device` is then the number of the GPU.
    threads: the most CPU threads; by default one for each core.
    """
    return call(
        "deform", {"neighbours": neighbours, **options}, (points, nodes, rotations, translations), out=out
    )
