"""bkgco: expansion or swap moves to convergence, in the narrowest type that is exact."""

import math
from collections.abc import Callable

import bkgco
import numpy as np
from problem import Problem, read_problem
from protocol import Answer, Clock, Request, Unsupported, serve


def while_it_falls(cycles: Callable[[int], float]) -> None:
    """With floats its own loop may never end."""
    energy = math.inf
    while (lower := cycles(1)) < energy:
        energy = lower


def run(problem: Problem, request: Request, clock: Clock) -> Answer:
    is_integer = problem.require()
    if problem.tables.ndim != 2 or problem.weights.min(initial=0) < 0:
        raise Unsupported("it takes one table for all edges, and no negative weight")
    if not np.array_equal(problem.tables, problem.tables.T):
        raise Unsupported("its moves may never end on a table that is not symmetric")
    largest = max(
        float(abs(problem.unary).max()),
        float(abs(problem.tables).max()) * float(problem.weights.max(initial=0)),
    )
    narrow = np.int32 if largest < bkgco.max_energy_term(np.int32) else np.int64
    kind = narrow if is_integer else np.float64
    unary, table = problem.unary.astype(kind), problem.tables.astype(kind)
    weights = problem.weights.astype(kind)

    def build() -> bkgco.GCO:
        if problem.picture is not None:
            # Its own grid is a tenth or more faster.
            rows, columns = problem.picture
            down, right = np.zeros((2, rows, columns), kind)
            down[:-1] = weights[: down[:-1].size].reshape(rows - 1, columns)
            right[:, :-1] = weights[down[:-1].size :].reshape(rows, columns - 1)
            moves = bkgco.GCO.grid((rows, columns), len(table), dtype=kind)
            return moves.set_data_cost(unary).set_smooth_cost_vh(table, down, right)
        moves = bkgco.GCO(len(unary), len(table), dtype=kind)
        moves.set_data_cost(unary).set_smooth_cost(table)
        return moves.set_neighbors((problem.first, problem.second), weights)

    try:
        moves = clock.time("build", build)
        kinds = {"expansion": moves.expansion, "swap": moves.swap}
        move = kinds[request.options.get("move", "expansion")]
        clock.time("solve", move if is_integer else lambda: while_it_falls(move))
    except RuntimeError as refusal:
        raise Unsupported(refusal) from None
    return Answer(moves.get_labeling())


if __name__ == "__main__":
    serve(read_problem, run)
