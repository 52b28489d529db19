"""A cut that is edited and solved again."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _control, _native
from ._model import Model, compiled
from ._solution import Solution, from_row


class GridCut:
    """A submodular binary energy on a grid, whose solves reuse the last one's flow.

    Use it from one thread at a time. A pickled copy keeps the edits, but not the flow.

    >>> unary = [[0, 5], [0, 1], [0, 1], [0, 0]]
    >>> cut = mrfopt.GridCut(mrfopt.Model.grid(unary, mrfopt.Potts(), [[1, 4, 4]]))
    >>> cut.solve().labels.tolist()
    [0, 0, 0, 0]
    >>> cut.set_unary([3], [np.inf, 0])
    >>> cut.solve().labels.tolist()
    [0, 1, 1, 1]
    """

    def __init__(self, model: Model) -> None:
        self._cut = _native.GridCut(compiled(model))
        self._shape = model.shape

    @property
    def model(self) -> Model:
        """The model with all edits so far. Later edits do not change it."""
        return Model(self._cut.model())

    def set_model(self, model: Model) -> None:
        """Replaces the model. The flow is reused if the grid is the same."""
        self._cut.set_model(compiled(model))
        self._shape = model.shape

    def set_unary(self, cells: ArrayLike, costs: ArrayLike) -> None:
        """Replaces the costs of labels 0 and 1 at some cells.

        Args:
            cells: A boolean mask of the grid's shape; or a list of coordinates; or, as
                in NumPy's indexing, a tuple of one index array per axis.
            costs: Two costs for all these cells, or a row of two for each.
        """
        places = _arrays.places("cells", cells, self._shape).astype(np.intp)
        flat = np.ravel_multi_index(tuple(places.T), self._shape).astype(np.uintp)
        rows, shape = _arrays.floats("costs", costs), (len(places), 2)
        if rows.shape not in ((2,), shape):
            raise ValueError(f"costs has shape {rows.shape}, not (2,) or {shape}")
        self._cut.set_unary(flat, np.ascontiguousarray(np.broadcast_to(rows, shape)))

    def solve(
        self,
        time_limit: float | None = None,
        threads: int | None = None,
        callback: _control.Callback | None = None,
    ) -> Solution:
        """The optimum, as `mrfopt.solve` would find it."""
        settings = _control.Settings(*_control.common(time_limit, threads, callback))
        return from_row(self._cut.solve(settings))

    def __reduce__(self) -> tuple[type[GridCut], tuple[Model]]:
        return GridCut, (self.model,)
