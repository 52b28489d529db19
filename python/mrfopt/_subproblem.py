"""Your own subproblems, for dual decomposition."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays


@dataclass(frozen=True, eq=False)
class Subproblem:
    """A term that you can minimise exactly, together with any unary costs.

    The solution's energy and bound are those of the model plus this term.

    Args:
        variables: Those that it depends on, each once. A grid's count in C order.
        minimise: Gets an array with a row for each of them and a column for each
            label, in which `inf` forbids. Returns the least sum of its own cost and
            one entry of each row, and those labels; or `inf` if all are forbidden.
            The bound is only as true as this minimum. Any thread may call it.
        replaces: It is no new term, but the sum of the model's edges, factors and
            label costs among its variables, which it solves at once.
        integer: Its finite costs are integers, as a constraint's are.

    >>> def all_equal(unary):
    ...     totals = unary.sum(axis=0)
    ...     return totals.min(), [totals.argmin()] * len(unary)
    >>> model = mrfopt.Model.grid([[0, 3], [1, 1], [5, 0]], mrfopt.Potts())
    >>> ends = mrfopt.Subproblem([0, 2], all_equal, integer=True)
    >>> solution = mrfopt.solve(model, "bundle", subproblems=[ends])
    >>> solution.labels.tolist(), solution.energy, solution.optimal
    ([1, 1, 1], 4.0, True)
    """

    variables: ArrayLike
    minimise: Callable[[NDArray[np.float64]], tuple[SupportsFloat, ArrayLike | None]]
    _: KW_ONLY
    replaces: bool = False
    integer: bool = False


class Compiled(NamedTuple):
    """A subproblem as the compiled module reads it."""

    variables: list[int]
    minimise: Callable[[NDArray[np.float64]], tuple[float, _arrays.Array]]
    replaces: bool
    integer: bool


def compile_subproblem(number: int, subproblem: Subproblem) -> Compiled:
    name = f"subproblem {number}"
    if not isinstance(subproblem, Subproblem):
        raise TypeError(f"{name} is a {type(subproblem).__name__}, not a Subproblem")
    if np.asarray(subproblem.variables).dtype == bool:
        raise TypeError(f"the variables of {name} must be numbers, not a mask")

    def minimise(unary: NDArray[np.float64]) -> tuple[float, _arrays.Array]:
        answer = subproblem.minimise(unary)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError(f"{name} must return a value and labels, not {answer!r}")
        value, given = float(answer[0]), answer[1]
        labels: ArrayLike = [] if given is None or not np.isfinite(value) else given
        array = _arrays.whole_numbers(f"the answer of {name}", labels, np.uint32)
        return value, array.ravel()

    variables = _arrays.whole_numbers(name, subproblem.variables, np.uintp).ravel()
    flags = bool(subproblem.replaces), bool(subproblem.integer)
    return Compiled(variables.tolist(), minimise, *flags)
