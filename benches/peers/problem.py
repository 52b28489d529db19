"""An `.npz` model file as a list of edges, and a binary one as a flow network."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from protocol import Request, Unsupported

Array = NDArray[Any]
UNDERSTOOD = "version unary pairwise edges weights tables offsets periodic constant"


@dataclass
class Problem:
    """An edge costs its weight times `tables`: one (L, L), or (E, L, L)."""

    unary: Array
    first: Array
    second: Array
    weights: Array
    tables: Array
    constant: float
    # The shape, if the edges are those of a picture: all downward, then all rightward.
    picture: tuple[int, ...] | None

    def require(self, *, binary: bool = False) -> bool:
        """Refuse what no cut takes, and tell whether all costs are integers."""
        if binary and self.unary.shape[1] != 2:
            raise Unsupported("it takes two labels only")
        floats = [
            costs
            for costs in (self.unary, self.weights, self.tables)
            if costs.dtype.kind == "f"
        ]
        if not all(np.isfinite(costs).all() for costs in floats):
            raise Unsupported("it takes no forbidden choices")
        return all((costs == costs.round()).all() for costs in floats)

    def weighted_tables(self) -> Array:
        """(E, L, L), where a weight of 0 removes its edge."""
        weights = self.weights.astype(float)[:, None, None]
        tables: Array = weights * np.where(weights == 0, 0, self.tables)
        return tables


def load(request: Request) -> dict[str, Array]:
    with np.load(request.model) as arrays:
        return dict(arrays)


def grid_offsets(arrays: dict[str, Array]) -> list[list[int]]:
    axes = np.eye(arrays["unary"].ndim - 1, dtype=int)
    offsets: list[list[int]] = arrays.get("offsets", axes).tolist()
    return offsets


def grid_edges(arrays: dict[str, Array]) -> tuple[Array, Array, Array, Array]:
    shape, labels = arrays["unary"].shape[:-1], arrays["unary"].shape[-1]
    cells = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    periodic = arrays.get("periodic", [False] * len(shape))
    first, second, weights, tables = [], [], [], []
    for direction, offset in enumerate(grid_offsets(arrays)):
        inside = tuple(
            slice(None) if wraps else slice(max(0, -step), max(0, length - step))
            for step, length, wraps in zip(offset, shape, periodic, strict=True)
        )
        shifted = np.roll(cells, [-step for step in offset], range(len(shape)))
        first.append(cells[inside].ravel())
        second.append(shifted[inside].ravel())
        weight = arrays.get(f"weights_{direction}", np.int32(1))
        weights.append(np.broadcast_to(weight, cells[inside].shape).ravel())
        if (table := arrays.get(f"tables_{direction}")) is not None:
            tables.append(table.reshape(-1, labels, labels))
    join = np.concatenate
    all_tables = join(tables) if tables else arrays["pairwise"]
    return join(first), join(second), join(weights), all_tables


def pairwise_problem(arrays: dict[str, Array]) -> Problem:
    for name in arrays:
        if name.rstrip("_0123456789") not in UNDERSTOOD.split():
            raise Unsupported(f"its adapter takes no model with the array {name}")
    if "edges" in arrays:
        first, second = arrays["edges"].astype(np.int32).T.copy()
        weights = np.broadcast_to(arrays.get("weights", np.int32(1)), first.shape)
        tables = arrays["pairwise"]
    else:
        first, second, weights, tables = grid_edges(arrays)
    if (first == second).any():
        raise Unsupported("its adapter takes no edge from a variable to itself")
    unary = arrays["unary"].reshape(-1, arrays["unary"].shape[-1])
    constant = float(arrays.get("constant", 0))
    is_picture = grid_offsets(arrays) == [[1, 0], [0, 1]] and "periodic" not in arrays
    picture = arrays["unary"].shape[:2] if is_picture else None
    return Problem(unary, first, second, weights, tables, constant, picture)


def read_problem(request: Request) -> Problem:
    return pairwise_problem(load(request))


@dataclass
class Network:
    """The energy is `constant` plus the cut that has label 1 on the sink's side."""

    source: Array
    sink: Array
    first: Array
    second: Array
    forward: Array
    reverse: Array
    constant: float


def read_network(request: Request) -> Network:
    if request.network:
        arrays = load(request)
        terminals = arrays["source"], arrays["sink"]
        first, second = arrays["pairs"].astype(np.int32).T.copy()
        arcs = arrays["forward"], arrays["reverse"]
        return Network(*terminals, first, second, *arcs, 0)
    problem = read_problem(request)
    kind = np.int64 if problem.require(binary=True) else np.float64
    unary, weights = problem.unary.astype(kind), problem.weights.astype(kind)
    if np.array_equal(problem.tables, [[0, 1], [1, 0]]):
        forward = reverse = weights
    else:
        (a, b), (c, d) = problem.weighted_tables().astype(kind).transpose(1, 2, 0)
        # Whatever would make one arc negative goes to the unary costs of its ends.
        shift = np.minimum(b - a, 0) - np.minimum(c - d, 0)
        forward, reverse = b - a - shift, c - d + shift
        np.add.at(unary, problem.first, np.stack([a, d - shift], axis=-1))
        np.add.at(unary[:, 1], problem.second, shift)
    if min(forward.min(initial=0), reverse.min(initial=0)) < 0:
        raise Unsupported("it takes submodular terms only")
    least = np.minimum(unary[:, 0], unary[:, 1])
    source, sink = unary[:, 1] - least, unary[:, 0] - least
    constant = problem.constant + float(least.sum())
    ends = problem.first, problem.second
    return Network(source, sink, *ends, forward, reverse, constant)
