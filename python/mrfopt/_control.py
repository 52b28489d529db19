"""The limits and settings of a run, as the compiled module reads them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._solution import Progress

Callback = Callable[[Progress], object]
Observer = Callable[[int, float, float, float | None], bool]


class Settings(NamedTuple):
    time_limit: float | None
    threads: int | None
    callback: Observer | None
    max_iterations: int | None = None
    gap: float | None = None
    target: float | None = None
    init: _arrays.Array | None = None
    seed: int = 0


def thread_count(threads: int | None) -> int | None:
    return None if threads is None else _arrays.count("threads", threads, 1)


def real(name: str, value: float | None) -> float | None:
    if value is not None and not hasattr(value, "__float__"):
        raise TypeError(f"{name} is {value!r}, but must be a number")
    return value


def observer(callback: Callback | None) -> Observer | None:
    if callback is None:
        return None
    if not callable(callback):
        raise TypeError(f"callback is {callback!r}, but must be a function")

    def stops(iteration: int, time: float, energy: float, bound: float | None) -> bool:
        # Only a boolean stops the run: `file.write`, for one, returns a number.
        answer = callback(Progress(iteration, time, energy, bound))
        return answer is True or answer is np.True_

    return stops


def common(
    time_limit: float | None, threads: int | None, callback: Callback | None
) -> tuple[float | None, int | None, Observer | None]:
    """The first fields of `Settings`, which every job takes."""
    return real("time_limit", time_limit), thread_count(threads), observer(callback)


def of_job(
    time_limit: float | None,
    max_iterations: int | None,
    gap: float | None,
    threads: int | None,
    callback: Callback | None,
) -> Settings:
    """The settings of a whole job that iterates."""
    if max_iterations is not None:
        max_iterations = _arrays.count("max_iterations", max_iterations)
    first = common(time_limit, threads, callback)
    return Settings(*first, max_iterations, real("gap", gap))


def of_solve(
    job: Settings,
    target: float | None,
    init: ArrayLike | None,
    shape: tuple[int, ...],
    seed: int = 0,
) -> Settings:
    """Adds to `of_job` what only the solve of a model takes."""
    return job._replace(
        target=real("target", target),
        init=None if init is None else _arrays.labelling("init", init, shape),
        seed=_arrays.count("seed", seed),
    )
