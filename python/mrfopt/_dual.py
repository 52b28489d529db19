"""Message passing whose messages are kept."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _control, _native
from ._model import Model, compiled
from ._solution import Solution, from_row


class Dual:
    """The solver "trws" at work on a model.

    It can go on after a solve, say how sure each label is, and start another model from
    where it stands. Use it from one thread at a time. A pickled copy keeps the model,
    but not the messages.

    Args:
        model: The energy.
        tighten: Whether to add triplets and frustrated cycles once the bound stalls.

    >>> model = mrfopt.Model.grid([[0, 5], [2, 1], [0, 9]], mrfopt.Potts(), weights=1)
    >>> dual = mrfopt.Dual(model)
    >>> dual.solve().labels.tolist()
    [0, 0, 0]
    >>> dual.confidence().tolist()
    [5.0, 1.0, 9.0]
    """

    def __init__(self, model: Model, tighten: bool = False) -> None:
        self._dual = _native.Dual(compiled(model), tighten)
        self._tighten = tighten

    @property
    def model(self) -> Model:
        """The present model."""
        return Model(self._dual.model())

    def set_model(self, model: Model) -> None:
        """Replaces the model. The messages are kept if only its costs differ."""
        self._dual.set_model(compiled(model))

    def solve(
        self,
        time_limit: float | None = None,
        max_iterations: int | None = None,
        gap: float | None = None,
        target: float | None = None,
        init: ArrayLike | None = None,
        threads: int | None = None,
        callback: _control.Callback | None = None,
    ) -> Solution:
        """Goes on from the messages so far. The arguments are `mrfopt.solve`'s."""
        settings = _control.of_solve(
            _control.of_job(time_limit, max_iterations, gap, threads, callback),
            target,
            init,
            self.model.shape,
        )
        return from_row(self._dual.solve(settings))

    def min_marginals(self) -> NDArray[np.float64]:
        """How much more the best labelling with each label costs than the best of all.

        The array is shaped like the unary costs. It is exact on a tree, and elsewhere
        an estimate.
        """
        return self._dual.min_marginals()

    def confidence(self) -> NDArray[np.float64]:
        """Each variable's second least min-marginal, shaped like the labels."""
        return self._dual.confidence().reshape(self.model.shape)

    def reparametrized(self) -> Model:
        """A model with the same energies, and the messages built into its costs.

        Each edge gets its own table, so its size grows with the square of the labels.
        """
        return Model(self._dual.reparametrized())

    def __reduce__(self) -> tuple[type[Dual], tuple[Model, bool]]:
        return Dual, (self.model, self._tighten)
