"""Dual decomposition with subproblems that are Python functions."""

import itertools

import numpy as np
import pytest

import mrfopt

RANDOM = np.random.default_rng(0)
MODEL = mrfopt.Model.grid(RANDOM.random((3, 3, 2)), mrfopt.Potts(), weights=0.2)


def free(unary):
    return unary.min(axis=1).sum(), unary.argmin(axis=1)


@pytest.mark.parametrize("solver", ["bundle", "subgradient"])
@pytest.mark.parametrize("decomposition", ["factors", "chains", "trees"])
def test_an_added_term_counts_in_the_energy_and_the_bound(solver, decomposition):
    def own(labels):
        return 0.3 * (sum(labels) - 7) ** 2

    def near_seven(unary):
        order = np.argsort(unary[:, 1] - unary[:, 0])
        tried = [np.isin(range(9), order[:count]).astype(int) for count in range(10)]
        values = [own(labels) + unary[range(9), labels].sum() for labels in tried]
        return min(values), tried[np.argmin(values)]

    term = mrfopt.Subproblem(range(9), near_seven)
    found = mrfopt.solve(MODEL, solver, subproblems=[term], decomposition=decomposition)
    optimum = min(
        MODEL.energy(labels) + own(labels)
        for labels in itertools.product(range(2), repeat=9)
    )
    assert found.energy == MODEL.energy(found.labels) + own(found.labels.ravel())
    assert mrfopt.solve(MODEL).energy < found.lower_bound <= optimum <= found.energy


def test_many_functions_run_on_threads_with_the_same_answer():
    model = mrfopt.Model.grid(RANDOM.random((9, 10, 3)), 1 - np.eye(3), weights=-0.3)

    def equal(unary):
        return unary.sum(axis=0).min(), [unary.sum(axis=0).argmin()] * 2

    terms = [mrfopt.Subproblem([at, at + 45], equal) for at in range(45)]
    one, two = (
        mrfopt.solve(model, "bundle", subproblems=terms, threads=n, max_iterations=4)
        for n in (1, 2)
    )
    assert np.array_equal(*one.labels.reshape(2, -1))
    assert (one.energy, one.lower_bound) == (two.energy, two.lower_bound)


@pytest.mark.parametrize(
    ("minimise", "error", "message"),
    [
        (lambda unary: (np.nan, [0, 0]), ValueError, "subproblem 0 returned NaN"),
        (lambda unary: (free(unary)[0], [0]), ValueError, "1 labels for its 2"),
        (lambda unary: (free(unary)[0], [0, 2]), ValueError, "the label 2"),
        (lambda unary: (0, [0, -1]), ValueError, "subproblem 0 holds -1"),
        (lambda unary: (0, [0, 0.5]), ValueError, "subproblem 0 holds 0.5"),
        (lambda unary: (-5, [0, 0]), ValueError, "but its labels cost"),
        (lambda unary: None, TypeError, "must return a value and labels"),
        (lambda unary: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_bad_answer_is_an_error(minimise, error, message):
    with pytest.raises(error, match=message):
        mrfopt.solve(MODEL, "bundle", subproblems=[mrfopt.Subproblem([0, 4], minimise)])


def test_bad_arguments_are_named():
    term = mrfopt.Subproblem([0, 9], free)
    with pytest.raises(ValueError, match="refers to variable 9"):
        mrfopt.solve(MODEL, "bundle", subproblems=[term])
    with pytest.raises(ValueError, match="auto takes no subproblems"):
        mrfopt.solve(MODEL, subproblems=[term])
    with pytest.raises(TypeError, match="not a Subproblem"):
        mrfopt.solve(MODEL, "bundle", subproblems=[free])
    with pytest.raises(ValueError, match="factors, chains or trees"):
        mrfopt.solve(MODEL, "bundle", decomposition="stars")


def test_a_subproblem_that_allows_nothing_proves_infeasibility():
    never = mrfopt.Subproblem([0], lambda unary: (np.inf, None))
    assert mrfopt.solve(MODEL, "bundle", subproblems=[never]).stop == "infeasible"
