import itertools
import pickle

import numpy as np
import pytest

import mrfopt


def noisy_grid(seed=0, shape=(24, 40), labels=5):
    unary = np.random.default_rng(seed).integers(0, 20, (*shape, labels))
    return unary, mrfopt.Model.grid(unary, mrfopt.TruncatedLinear(2), weights=5)


def test_the_bound_is_below_every_energy_and_near_the_best():
    _, model = noisy_grid()
    solution = mrfopt.solve(model, "trws")
    moved = mrfopt.solve(model, "expansion")
    assert solution.lower_bound <= solution.energy <= moved.energy
    assert solution.energy - solution.lower_bound < 0.005 * solution.energy
    assert model.energy(solution.labels) == solution.energy


def test_min_marginals_of_a_chain_are_those_of_brute_force():
    unary = np.random.default_rng(1).random((5, 3))
    unary[2, 1] = np.inf
    model = mrfopt.Model.grid(unary, mrfopt.Potts(), weights=0.4)
    expected = np.full((5, 3), np.inf)
    for labels in itertools.product(range(3), repeat=5):
        np.minimum.at(expected, (range(5), labels), model.energy(labels))
    expected -= expected.min()
    dual = mrfopt.Dual(model)
    assert dual.solve().optimal
    assert dual.min_marginals() == pytest.approx(expected)
    assert dual.confidence() == pytest.approx(np.sort(expected)[:, 1])


def test_outputs_have_the_shape_of_the_grid_and_agree_with_the_labels():
    unary, model = noisy_grid()
    dual = mrfopt.Dual(model)
    labels = dual.solve().labels
    marginals, is_sure = dual.min_marginals(), dual.confidence() > 1
    assert marginals.shape == unary.shape and is_sure.mean() > 0.5
    assert (marginals.argmin(-1) == labels)[is_sure].all()


def test_solving_in_two_parts_gives_the_same_bound():
    _, model = noisy_grid()
    dual = mrfopt.Dual(model)
    dual.solve(max_iterations=4)
    whole = mrfopt.solve(model, "trws", max_iterations=10)
    assert dual.solve(max_iterations=6).lower_bound == whole.lower_bound


def test_warm_starts_begin_above_a_cold_one():
    unary, model = noisy_grid()
    dual = mrfopt.Dual(model)
    solution = dual.solve(max_iterations=30)
    cold = mrfopt.solve(model, "trws", max_iterations=1).lower_bound
    halfway = (cold + solution.lower_bound) / 2

    moved = dual.reparametrized()
    assert moved.energy(solution.labels) == solution.energy
    assert mrfopt.solve(moved, "trws", max_iterations=1).lower_bound > halfway

    unary[3, 4] += 1
    dual.set_model(mrfopt.Model.grid(unary, mrfopt.TruncatedLinear(2), weights=5))
    assert dual.solve(max_iterations=1).lower_bound > halfway


def test_another_structure_starts_afresh_and_a_copy_keeps_the_model():
    dual = mrfopt.Dual(noisy_grid()[1])
    dual.solve(max_iterations=3)
    _, other = noisy_grid(shape=(30, 9), labels=3)
    dual.set_model(other)
    expected = mrfopt.solve(other, "trws")
    for each in pickle.loads(pickle.dumps(dual)), dual:
        assert (each.solve().labels == expected.labels).all()


def test_messages_of_far_larger_costs_are_dropped():
    random = np.random.default_rng(0)
    unary, tables = random.random((64, 3)), random.random((150, 3, 3))
    edges = random.integers(0, 64, (150, 2))
    dual = mrfopt.Dual(mrfopt.Model.graph(unary * 1e18, edges, tables * 1e18))
    dual.solve()
    dual.set_model(mrfopt.Model.graph(unary, edges, tables))
    cold = mrfopt.solve(dual.model, "trws")
    assert dual.solve().lower_bound == pytest.approx(cold.lower_bound, rel=1e-3)


def test_a_bad_option_is_named():
    with pytest.raises(ValueError, match="tighten.*true or false"):
        mrfopt.solve(noisy_grid()[1], "trws", tighten="often")
