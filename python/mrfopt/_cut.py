"""Minimum cuts of flow networks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _control, _native

Floats = NDArray[np.float64]
_Two = tuple[_arrays.Array, _arrays.Array]
_T = TypeVar("_T")


@dataclass(eq=False)
class Cut:
    """A cut, and a flow that bounds all others.

    Attributes:
        flow: The value of the flow; ``inf`` if every cut is infinite.
        capacity: The capacity of this cut. It is `flow` unless the run was cut short.
        sink_side: For each node, whether it is on the sink's side. Of several minimum
            cuts, this is the one with the smallest sink side.
        stop: "optimal", "infeasible", "time_limit" or "cancelled".
        seconds: The duration of the solve.
    """

    flow: float
    capacity: float
    sink_side: NDArray[np.bool_] = field(repr=False)
    stop: str
    seconds: float

    @property
    def optimal(self) -> bool:
        """Whether the flow fills the cut."""
        return self.stop == "optimal"


class Flows(NamedTuple):
    """A maximum flow: from the `source` to each node, from each node to the `sink`, and
    along each of the `edges`, where it is negative if it runs backwards."""

    source: Floats
    sink: Floats
    edges: Floats


def _each(name: str, values: ArrayLike, count: int) -> _arrays.Array:
    """`count` values, from so many or from one."""
    array = _arrays.numbers(name, values)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} has shape {array.shape}, not () or {(count,)}")
    return array if array.ndim else np.full(count, array)


def _with_network(
    source: ArrayLike,
    sink: ArrayLike,
    edges: ArrayLike,
    capacities: tuple[ArrayLike, ArrayLike],
    use: Callable[[_Two, _arrays.Array, _Two], _T],
) -> _T:
    """Hands the terminals, the edges and their capacities to `use`."""
    terminals = _arrays.numbers("source", source), _arrays.numbers("sink", sink)
    given = _arrays.numbers("edges", edges)
    if given.shape == (0,):
        given = given.reshape(0, 2)
    if given.shape[1:] != (2,):
        raise ValueError(f"edges has shape {given.shape}, but must have shape (E, 2)")
    arcs = (
        _each("capacity", capacities[0], len(given)),
        _each("reverse_capacity", capacities[1], len(given)),
    )
    ends: _arrays.Array
    if given.dtype.kind in "iu" and given.itemsize in (4, np.uintp().itemsize):
        # Negative numbers become huge ones, which are refused too.
        ends = np.ascontiguousarray(given).view(f"u{given.itemsize}")
    else:
        ends = _arrays.whole_numbers("edges", given, np.uintp)
    try:
        return use(terminals, ends, arcs)
    except ValueError as error:
        refusal = error
    _arrays.whole_numbers("edges", given, np.uintp)  # It names a negative number.
    raise refusal


def min_cut(
    source: ArrayLike,
    sink: ArrayLike,
    edges: ArrayLike,
    capacity: ArrayLike,
    reverse_capacity: ArrayLike,
    threads: int | None = None,
    *,
    time_limit: float | None = None,
    callback: _control.Callback | None = None,
) -> Cut:
    """The minimum cut of any directed graph, exactly. `NetworkCut` also gives flows.

    Capacities are integers or floats, not negative, and may be ``inf``. Loops and
    repeated edges count as given. The arrays must not change during the call.

    Args:
        source: The capacity from the source to each node, of shape (N,).
        sink: The capacity from each node to the sink.
        edges: Two nodes for each edge, of shape (E, 2).
        capacity: From each edge's first node to its second: a number, or (E,).
        reverse_capacity: From the second to the first: 0 for a directed graph, and
            `capacity` for an undirected one.
        threads: The most threads. The answer is the same.
        time_limit: Seconds after which some cut and the flow so far are returned.
        callback: Called ten times a second. Returning True cancels.

    >>> cut = mrfopt.min_cut([5, 0], [0, 4], [[0, 1]], [3], 0)
    >>> cut.flow, cut.sink_side.tolist()
    (3.0, [False, True])
    """
    settings = _control.Settings(*_control.common(time_limit, threads, callback))
    row = _with_network(
        source,
        sink,
        edges,
        (capacity, reverse_capacity),
        partial(_native.min_cut, threads=settings.threads, settings=settings),
    )
    return Cut(*row)


class NetworkCut:
    """A network that can be edited, copied and solved again, reusing its flow.

    It takes the arguments of `min_cut`. An edge that is needed later starts with no
    capacity. Use it from one thread at a time. A pickle keeps the edits, not the flow.

    >>> cut = mrfopt.NetworkCut([5, 0], [0, 4], [[0, 1]], [3], 0)
    >>> cut.solve().flow, cut.cut_edges().tolist()
    (3.0, [0])
    >>> wider = cut.copy()
    >>> wider.set_capacities([0], 9, 0)
    >>> wider.solve().flow, wider.flows().edges.tolist()
    (4.0, [4.0])
    """

    def __init__(
        self,
        source: ArrayLike,
        sink: ArrayLike,
        edges: ArrayLike,
        capacity: ArrayLike,
        reverse_capacity: ArrayLike,
        threads: int | None = None,
    ) -> None:
        self._threads = _control.thread_count(threads)
        self._cut = _with_network(
            source,
            sink,
            edges,
            (capacity, reverse_capacity),
            partial(_native.NetworkCut, threads=self._threads),
        )

    def set_terminals(
        self, nodes: ArrayLike, source: ArrayLike, sink: ArrayLike
    ) -> None:
        """Replaces the capacities from the source and to the sink at a list of nodes.

        Each is one number for all, or one for each. On an error nothing changes.
        """
        self._edit("nodes", nodes, {"source": source, "sink": sink})

    def set_capacities(
        self, edges: ArrayLike, capacity: ArrayLike, reverse_capacity: ArrayLike
    ) -> None:
        """Replaces the capacities of the edges with these numbers, likewise."""
        capacities = {"capacity": capacity, "reverse_capacity": reverse_capacity}
        self._edit("edges", edges, capacities)

    def _edit(self, kind: str, where: ArrayLike, given: dict[str, ArrayLike]) -> None:
        if np.ndim(where) > 1 or np.asarray(where).dtype == bool:
            raise ValueError(f"{kind} must be a list of their numbers")
        indices = _arrays.whole_numbers(kind, where, np.uintp).ravel()
        columns = [
            _arrays.floats(name, _each(name, values, len(indices)))
            for name, values in given.items()
        ]
        self._cut.edit(kind == "edges", indices, np.stack(columns, axis=1))

    def solve(
        self, time_limit: float | None = None, callback: _control.Callback | None = None
    ) -> Cut:
        """The cut that `min_cut` would find. A run that is cut short keeps its flow."""
        return Cut(*self._cut.solve(self._settings(time_limit, callback)))

    def cut_edges(self) -> NDArray[np.int64]:
        """Solves, and returns the numbers of the edges whose capacity is in the cut."""
        return self._cut.cut_edges(self._settings())

    def flows(self) -> Flows:
        """Solves, and returns the flow on every arc. It fails if that is infinite."""
        return Flows(*self._cut.flows(self._settings()))

    def copy(self) -> NetworkCut:
        """An independent copy, with the flow."""
        other = object.__new__(NetworkCut)
        other._threads, other._cut = self._threads, self._cut.copy()
        return other

    __copy__ = copy

    def __deepcopy__(self, _: object) -> NetworkCut:
        return self.copy()

    def __reduce__(self) -> tuple[type[NetworkCut], tuple[object, ...]]:
        source, sink, *capacities = self._cut.capacities()
        return NetworkCut, (source, sink, self._cut.edges(), *capacities, self._threads)

    def _settings(
        self, time_limit: float | None = None, callback: _control.Callback | None = None
    ) -> _control.Settings:
        return _control.Settings(*_control.common(time_limit, self._threads, callback))
