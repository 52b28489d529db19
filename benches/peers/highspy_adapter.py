"""HiGHS on the local polytope of a model: `program=integer`, or `linear`."""

import math
from typing import Any, NamedTuple

import highspy
import numpy as np
from problem import Array, Problem, load, pairwise_problem
from protocol import Answer, Clock, Request, Unsupported, serve

MOST_COLUMNS = 2_000_000


class Terms(NamedTuple):
    """Terms of one arity: a row of variables for each, and its table."""

    scopes: Array
    tables: Array


def read_terms(request: Request) -> tuple[Problem, list[Terms]]:
    arrays = load(request)
    rows = arrays.pop("factors", np.zeros((0, 3), int)).astype(int)
    scopes = arrays.pop("factor_scopes", np.zeros(0, int))
    costs = arrays.pop("factor_costs", np.zeros(0))
    arrays.pop("factor_labels", None)
    if rows[:, 0].any():
        raise Unsupported("its adapter takes dense factors only")
    problem = pairwise_problem(arrays)
    labels, arities = problem.unary.shape[1], rows[:, 1]
    if len(problem.first) * labels**2 + len(costs) > MOST_COLUMNS:
        raise Unsupported(f"its program would have over {MOST_COLUMNS} columns")
    ends = np.column_stack([problem.first, problem.second])
    terms = [Terms(ends, problem.weighted_tables())]
    for arity in np.unique(arities):
        members = scopes[np.repeat(arities == arity, arities)]
        tables = costs[np.repeat(arities == arity, labels**arities)]
        if arity == 0:
            problem.constant += tables.sum()
        else:
            shape = (-1, *[labels] * arity)
            terms.append(Terms(members.reshape(-1, arity), tables.reshape(shape)))
    return problem, terms


def program(problem: Problem, terms: list[Terms], is_integer: bool) -> highspy.HighsLp:
    """A column for each label and each entry of a table. Rows make the marginals agree."""
    count, labels = problem.unary.shape
    singles = np.arange(count * labels).reshape(count, labels)
    blocks, signs, end = [singles], [np.ones(singles.size)], singles.size
    for scopes, tables in terms:
        entries = end + np.arange(tables.size).reshape(tables.shape)
        end += tables.size
        width = labels ** (scopes.shape[1] - 1)
        for place, variables in enumerate(scopes.T):
            sums = np.moveaxis(entries, place + 1, 1).reshape(-1, width)
            blocks.append(np.column_stack([sums, singles[variables].ravel()]))
            signs.append(np.tile([1.0] * width + [-1.0], len(sums)))
    costs = np.concatenate([problem.unary.ravel(), *(t.tables.ravel() for t in terms)])
    allowed = np.isfinite(costs)
    lengths = np.concatenate([np.full(*block.shape) for block in blocks])

    lp = highspy.HighsLp()
    lp.num_col_, lp.num_row_ = len(costs), len(lengths)
    lp.col_cost_, lp.offset_ = np.where(allowed, costs, 0), problem.constant
    lp.col_lower_, lp.col_upper_ = np.zeros(len(costs)), allowed.astype(float)
    lp.row_lower_ = lp.row_upper_ = np.repeat([1.0, 0.0], [count, len(lengths) - count])
    lp.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    lp.a_matrix_.start_ = np.append(0, lengths.cumsum())
    lp.a_matrix_.index_ = np.concatenate([block.ravel() for block in blocks])
    lp.a_matrix_.value_ = np.concatenate(signs)
    if is_integer:
        whole, real = highspy.HighsVarType.kInteger, highspy.HighsVarType.kContinuous
        lp.integrality_ = [whole] * singles.size + [real] * (end - singles.size)
    return lp


def run(model: tuple[Problem, list[Terms]], request: Request, clock: Clock) -> Answer:
    problem, terms = model
    kinds = {"integer": True, "linear": False}
    is_integer = kinds[request.options.get("program", "integer")]
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", request.threads)
    highs.setOptionValue("time_limit", request.time_limit)
    highs.setOptionValue("solver", request.options.get("method", "choose"))
    # By default it calls a gap of 1e-4 optimal.
    highs.setOptionValue("mip_rel_gap", 0.0)
    trace: list[tuple[float, float, float]] = []

    def note(event: highspy.HighsCallbackEvent) -> None:
        now = event.data_out
        trace.append((now.running_time, now.mip_primal_bound, now.mip_dual_bound))

    highs.cbMipImprovingSolution.subscribe(note)
    clock.time("build", lambda: highs.passModel(program(problem, terms, is_integer)))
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
    serve(read_terms, run)
