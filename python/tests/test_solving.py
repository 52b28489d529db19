"""Limits, callbacks, signals, threads and processes."""

import _thread
import multiprocessing
import pickle
import threading

import numpy as np
import pytest

import mrfopt
from mrfopt import Model, Potts


@pytest.fixture(scope="module")
def long_search():
    """Brute force takes many seconds on it."""
    return Model.grid(np.ones((26, 2)), Potts())


def test_limits_and_start(noisy_grid):
    best = mrfopt.solve(noisy_grid)
    assert (best.solver, best.gap, best.labels.shape) == ("graphcut", 0, (600, 500))
    once = mrfopt.solve(noisy_grid, "icm", max_iterations=1)
    assert (once.stop, once.iterations, once.gap) == ("iteration_limit", 1, None)
    assert mrfopt.solve(noisy_grid, "icm", target=once.energy).stop == "target"
    assert mrfopt.solve(noisy_grid, "icm", init=best.labels).energy == best.energy


def test_options_reach_the_solver():
    model = Model.grid(np.zeros((3, 3, 3)), Potts())
    assert mrfopt.solvers()["elimination"].options[0].name == "effort"
    with pytest.raises(ValueError, match="effort of 0"):
        mrfopt.solve(model, "elimination", effort=0)


def test_the_callback_sees_the_trace_and_can_stop(noisy_grid):
    seen = []
    solution = mrfopt.solve(noisy_grid, "icm", callback=lambda p: seen.append(p) or 1)
    assert solution.stop == "converged"
    assert len(solution.trace) > 2 and set(solution.trace) <= set(seen)
    stopped = mrfopt.solve(noisy_grid, "icm", callback=lambda p: p.iterations == 1)
    assert (stopped.stop, stopped.iterations) == ("cancelled", 1)
    with pytest.raises(ZeroDivisionError):
        mrfopt.solve(noisy_grid, callback=lambda progress: 1 / 0)


def test_ctrl_c_interrupts_and_other_threads_run(long_search):
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.2, _thread.interrupt_main).start()
    finished = []
    with pytest.raises(KeyboardInterrupt):
        finished.append(mrfopt.solve(long_search, "brute-force"))
    assert not finished


def solve_and_segment(model, path):
    model.write(path)
    image, scribbles = np.zeros((300, 400)), np.zeros((300, 400), int)
    image[100:200, 100:300], scribbles[150, 200], scribbles[5, 5] = 1, 1, 2
    return mrfopt.solve(mrfopt.read(path)), mrfopt.segment(image, scribbles)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_worker_processes_after_threads_have_started(noisy_grid, method, tmp_path):
    job = (noisy_grid, tmp_path / "model.max")
    here, mask = solve_and_segment(*job)
    with multiprocessing.get_context(method).Pool(1) as pool:
        there, its_mask = pool.apply_async(solve_and_segment, job).get(timeout=120)
    assert np.array_equal(there.labels, here.labels) and np.array_equal(its_mask, mask)
    assert (there.energy, there.stop) == (here.energy, "optimal")


def test_pickles_keep_every_term():
    model = (
        Model.grid(np.arange(12).reshape(2, 2, 3), Potts(), 2, periodic=True)
        .with_factors([mrfopt.SparseFactor([0, 1, 3], 1, {(0, 0, 0): 50})])
        .with_label_costs([7, 0, 1])
    )
    copy = pickle.loads(pickle.dumps(model))
    for labels in np.ndindex(3, 3, 3, 3):
        assert copy.energy(labels) == model.energy(labels)
    solution = mrfopt.solve(model)
    again = pickle.loads(pickle.dumps(solution))
    assert (again.trace, repr(again)) == (solution.trace, repr(solution))
    assert np.array_equal(again.labels, solution.labels)


def test_an_edited_cut_equals_a_fresh_one():
    rng = np.random.default_rng(2)
    unary = rng.integers(0, 30, (30, 40, 2)).astype(float)
    cut = mrfopt.GridCut(Model.grid(unary, Potts(), 5))
    earlier = cut.solve()
    kept = earlier.labels.copy()
    stroke = rng.random((30, 40)) < 0.05
    for cells in (stroke, np.argwhere(stroke), np.nonzero(stroke)):
        unary[stroke] = rng.integers(0, 99, (stroke.sum(), 2))
        cut.set_unary(cells, unary[stroke])
        fresh = mrfopt.solve(Model.grid(unary, Potts(), 5))
        assert np.array_equal(cut.solve().labels, fresh.labels)
    assert np.array_equal(earlier.labels, kept)
    assert pickle.loads(pickle.dumps(cut)).solve().energy == fresh.energy

    with pytest.raises(ValueError, match="NaN"):
        cut.set_unary([[0, 0], [1, 1]], [[1000, 1000], [np.nan, 0]])
    with pytest.raises(ValueError, match=r"\[30, 0\] is outside"):
        cut.set_unary((30, 0), [0, 0])
    assert cut.solve().energy == fresh.energy
    cut.set_model(Model.grid(unary[:5], Potts(), 0))
    assert np.array_equal(cut.solve().labels, unary[:5].argmin(-1))
