"""HiGHS on the local polytope of a pairwise model: `program=integer`, or `linear`."""

import math
from typing import Any

import highspy
import numpy as np
from problem import Problem, read_problem
from protocol import Answer, Clock, Request, Unsupported, serve

MOST_COLUMNS = 2_000_000


def program(problem: Problem, is_integer: bool) -> highspy.HighsLp:
    """A column for each label and each pair of labels. Rows make the marginals agree."""
    (count, labels), edges = problem.unary.shape, len(problem.first)
    singles = np.arange(count * labels).reshape(count, labels)
    pairs = singles.size + np.arange(edges * labels**2).reshape(edges, labels, labels)
    margins = np.concatenate(
        [
            np.dstack([pairs, singles[problem.first]]),
            np.dstack([pairs.transpose(0, 2, 1), singles[problem.second]]),
        ]
    ).reshape(-1, labels + 1)
    costs = np.concatenate([problem.unary.ravel(), problem.weighted_tables().ravel()])
    allowed = np.isfinite(costs)

    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = len(costs), count + len(margins)
    lp.col_cost_, lp.offset_ = np.where(allowed, costs, 0), problem.constant
    lp.col_lower_, lp.col_upper_ = np.zeros(len(costs)), allowed.astype(float)
    lp.row_lower_ = lp.row_upper_ = np.repeat([1.0, 0.0], [count, len(margins)])
    lengths = np.repeat([0, labels, labels + 1], [1, count, len(margins)])
    signs = np.tile([1.0] * labels + [-1.0], len(margins))
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = lengths.cumsum()
    lp.a_matrix_.index_ = np.concatenate([singles.ravel(), margins.ravel()])
    lp.a_matrix_.value_ = np.concatenate([np.ones(singles.size), signs])
    if is_integer:
        whole, real = highspy.HighsVarType.kInteger, highspy.HighsVarType.kContinuous
        lp.integrality_ = [whole] * singles.size + [real] * pairs.size
    return lp


def run(problem: Problem, request: Request, clock: Clock) -> Answer:
    kinds = {"integer": True, "linear": False}
    is_integer = kinds[request.options.get("program", "integer")]
    if len(problem.first) * problem.unary.shape[1] ** 2 > MOST_COLUMNS:
        raise Unsupported(f"its program would have over {MOST_COLUMNS} columns")
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", request.threads)
    highs.setOptionValue("time_limit", request.time_limit)
    # By default it calls a gap of 1e-4 optimal.
    highs.setOptionValue("mip_rel_gap", 0.0)
    trace: list[tuple[float, float, float]] = []

    def note(event: highspy.HighsCallbackEvent) -> None:
        now = event.data_out
        trace.append((now.running_time, now.mip_primal_bound, now.mip_dual_bound))

    highs.cbMipImprovingSolution.subscribe(note)
    clock.time("build", lambda: highs.passModel(program(problem, is_integer)))
    clock.time("solve", highs.run)

    status, statuses = highs.getModelStatus(), highspy.HighsModelStatus
    stop = {
        statuses.kOptimal: "optimal" if is_integer else "converged",
        statuses.kTimeLimit: "time_limit",
        statuses.kInfeasible: "infeasible",
    }[status]
    info, solution = highs.getInfo(), highs.getSolution()
    bound = info.objective_function_value if stop == "converged" else -math.inf
    labels = None
    if solution.value_valid:
        marginals = np.array(solution.col_value[: problem.unary.size])
        labels = marginals.reshape(problem.unary.shape).argmax(axis=1)
    return Answer(
        labels, info.mip_dual_bound if is_integer else bound, stop, None, trace
    )


if __name__ == "__main__":
    serve(read_problem, run)
