"""An adapter's side of the harness: a request in, a labelling and a report out.

Usage of every adapter: NAME_adapter.py REQUEST.json
"""

import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

# A warm run is done again until its building and solving have taken this long.
ENOUGH_SECONDS = 0.3

Input = TypeVar("Input")
Result = TypeVar("Result")


class Unsupported(Exception):
    """The peer does not take this model, for the reason given."""


@dataclass
class Request:
    solver: str
    model: str
    format: str
    arrays: str | None
    network: bool
    labels: str
    report: str
    time_limit: float
    threads: int
    warm: int
    read_only: bool
    options: dict[str, str]


@dataclass
class Answer:
    """`trace` has the seconds into the solve, the energy and the bound."""

    labels: ArrayLike | None
    lower_bound: float | None = None
    stop: str = "converged"
    undecided: int | None = None
    trace: list[tuple[float, float, float]] = field(default_factory=list)


class Clock:
    """Times the peer's own calls, and not the adapter's work around them."""

    def __init__(self) -> None:
        self.times: dict[str, list[float]] = {}
        self.spent = 0.0

    def time(self, phase: str, call: Callable[[], Result]) -> Result:
        start = perf_counter()
        result = call()
        seconds = perf_counter() - start
        self.times.setdefault(phase, []).append(seconds)
        self.spent += seconds if phase != "read" else 0.0
        return result


def own_memory(name: str) -> int | None:
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    sizes = (int(line.split()[1]) << 10 for line in lines if line.startswith(name))
    return next(sizes, None)


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def measure(
    request: Request,
    read: Callable[[Request], Input],
    run: Callable[[Input, Request, Clock], Answer],
) -> dict[str, Any]:
    clock = Clock()
    report: dict[str, Any] = {"input_bytes": own_memory("VmRSS")}
    given = clock.time("read", lambda: read(request))
    if not request.read_only:
        report["input_bytes"] = own_memory("VmRSS")
        answer = run(given, request, clock)
    report["peak_bytes"] = own_memory("VmHWM")
    if not request.read_only:
        # What was read from a text file may be used up by one solve.
        for _ in range(request.warm - 1 if request.format == "npz" else 0):
            if clock.spent >= ENOUGH_SECONDS:
                break
            answer = run(given, request, clock)
        if answer.labels is not None:
            np.save(request.labels, np.asarray(answer.labels, np.int32).ravel())
        report["lower_bound"] = finite(answer.lower_bound)
        report["stop"], report["undecided"] = answer.stop, answer.undecided
        report["trace"] = [list(map(finite, point)) for point in answer.trace]
    return report | {phase: median(times) for phase, times in clock.times.items()}


def serve(
    read: Callable[[Request], Input], run: Callable[[Input, Request, Clock], Answer]
) -> None:
    """Answer the request. `run` times its phases "build" and "solve" on the clock."""
    request = Request(**json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    try:
        report = measure(request, read, run)
    except Unsupported as reason:
        report = {"unsupported": str(reason)}
    Path(request.report).write_text(json.dumps(report))
