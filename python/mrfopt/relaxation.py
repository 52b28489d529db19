"""The parts of relaxation labelling, beside `mrfopt.relax` itself."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._levels import Levels, RelaxedLevels
from ._model import Model, compiled
from ._world import (
    Agreement,
    Consistency,
    Floats,
    Offsets,
    World,
    axis_offsets,
    reals,
    rows,
)

__all__ = [
    "Agreement",
    "Consistency",
    "Levels",
    "RelaxedLevels",
    "World",
    "ambiguity",
    "estimate_compatibility",
    "expected_energy",
    "project_direction",
    "project_point",
    "round_probabilities",
]


def ambiguity(probabilities: ArrayLike) -> Floats:
    """``1 - ‖p‖²`` of each unit."""
    return _native.ambiguity(reals("probabilities", probabilities))


def _by_unit(array: _arrays.Array) -> _arrays.Array:
    if array.ndim == 0:
        raise ValueError("a number has no label axis")
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])


def project_point(points: ArrayLike) -> NDArray[np.float64]:
    """The nearest probabilities, along the last axis.

    >>> mrfopt.relaxation.project_point([1, 0.5, -1]).tolist()
    [0.75, 0.25, 0.0]
    """
    array = _arrays.floats("points", points)
    return _native.project(_by_unit(array), None).reshape(array.shape)


def project_direction(
    probabilities: ArrayLike, directions: ArrayLike
) -> NDArray[np.float64]:
    """The operator `P_i`: the nearest directions that sum to 0, and lower no label whose
    probability is 0.

    >>> mrfopt.relaxation.project_direction([0.5, 0.5, 0], [3, 1, 0]).tolist()
    [1.0, -1.0, 0.0]
    """
    points = _arrays.floats("probabilities", probabilities)
    array = _arrays.floats("directions", directions)
    if array.shape != points.shape:
        raise ValueError(
            f"directions has shape {array.shape}, but must have shape {points.shape}"
        )
    return _native.project(_by_unit(points), _by_unit(array)).reshape(array.shape)


def estimate_compatibility(
    labellings: Sequence[ArrayLike],
    labels: int,
    edges: ArrayLike | None = None,
    *,
    offsets: Offsets | None = None,
    directed: bool = False,
    kind: Literal["balanced", "conditional", "correlation"] = "balanced",
) -> Floats:
    """A table from a list of examples.

    A "conditional" one has the probability of each own label given the neighbour's. In
    a "balanced" one every label is also equally likely to go on, so that none swallows
    the others. A "correlation" needs ``correlations=True`` in `mrfopt.relax`.

    The neighbours are as in `mrfopt.relax`. If `directed`, only an edge's first unit
    counts, and opposite offsets are not implied.
    """
    if isinstance(labellings, np.ndarray):
        raise TypeError(
            "labellings must be a list of arrays; put a single one in a list"
        )
    examples = [
        _arrays.whole_numbers("a labelling", one, np.uint32) for one in labellings
    ]
    if not examples:
        raise ValueError("there must be at least one labelling")
    steps = list(axis_offsets(examples[0].ndim) if offsets is None else offsets)
    if not directed:
        steps += [[-step for step in offset] for offset in steps]
    ends = None if edges is None else rows("edges", edges, 2)
    labels = _arrays.count("labels", labels, 1)
    return _native.estimate(examples, labels, steps, ends, directed, kind)


def expected_energy(model: Model, probabilities: ArrayLike) -> float:
    """The continuous relaxation of the energy, with the labels drawn independently.

    Robust Potts terms and label costs are taken at the expected numbers of labels,
    which gives at least their expectation.
    """
    return _native.expected_energy(
        compiled(model), reals("probabilities", probabilities)
    )


def round_probabilities(model: Model, probabilities: ArrayLike) -> NDArray[np.int32]:
    """A labelling whose energy is at most the `expected_energy`."""
    return _native.round(compiled(model), reals("probabilities", probabilities))
