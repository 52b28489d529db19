"""Model and labelling files, from Python."""

from pathlib import Path

import numpy as np
import pytest

import mrfopt

DATASETS = Path(__file__).parents[2] / "datasets"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("dtype", ["u1", ">i4", "f2", "f8"])
def test_what_numpy_saves_is_the_model_of_its_arrays(tmp_path, save, dtype):
    rng = np.random.default_rng(0)
    unary = np.asfortranarray(rng.integers(0, 9, (4, 5, 3)).astype(dtype))
    table, weights = rng.random((3, 3)), [rng.random((3, 5)), rng.random((4, 4))]
    path, labels = tmp_path / "model.npz", rng.integers(0, 3, (4, 5))
    save(path, unary=unary, pairwise=table, weights_0=weights[0], weights_1=weights[1])
    model = mrfopt.Model.grid(unary, table, weights)
    assert mrfopt.read(path).energy(labels) == model.energy(labels)
    model.write(path)
    with np.load(path) as arrays:
        assert np.array_equal(arrays["unary"], unary)
        assert np.array_equal(arrays["weights_1"], weights[1])


@pytest.mark.parametrize("name", ["a.LG", "a.wcsp.gz", "a.qubo", "a.max.xz", "a.uai"])
def test_a_written_grid_is_cut_as_a_grid(tmp_path, name):
    model = mrfopt.read(DATASETS / "noisy-disc.npz")
    model.write(tmp_path / name)
    solution = mrfopt.solve(mrfopt.read(str(tmp_path / name)))
    assert (solution.solver, solution.labels.shape) == ("graphcut", model.shape)
    assert solution.energy == pytest.approx(mrfopt.solve(model).energy)


@pytest.mark.parametrize("name", ["a.npy", "a.MPE", "a.txt", "a.png"])
@pytest.mark.parametrize("count", [2, 300])
def test_labellings_come_back(tmp_path, name, count):
    model = mrfopt.Model.grid(np.zeros((3, 5, count)), mrfopt.Potts())
    labels = np.random.default_rng(0).integers(0, count, (3, 5))
    model.write_labels(labels, tmp_path / name)
    assert np.array_equal(model.read_labels(tmp_path / name), labels)


def test_evidence_beside_a_model_is_applied_and_logged(tmp_path, caplog):
    (tmp_path / "a.uai").write_text((DATASETS / "sprinkler.uai").read_text())
    assert mrfopt.solve(mrfopt.read(tmp_path / "a.uai")).labels.tolist() == [1, 0, 1, 1]
    (tmp_path / "a.uai.evid").write_text("1 3 0")
    assert mrfopt.solve(mrfopt.read(tmp_path / "a.uai")).labels.tolist() == [0, 0, 0, 0]
    assert "a.uai.evid" in caplog.text


def test_errors_are_pythons_own(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.uai"):
        mrfopt.read(tmp_path / "missing.uai")
    path = tmp_path / "a.uai"
    path.write_text("MARKOV\n1\n2\n1\n1 0\n2\n0.5 x\n")
    with pytest.raises(ValueError, match=r"a\.uai.*7.*x"):
        mrfopt.read(path)
    with pytest.raises(ValueError, match="uaii"):
        mrfopt.read(path, format="uaii")
    model = mrfopt.Model.graph([[0, 1]], [], mrfopt.Potts()).with_label_costs(1)
    with pytest.raises(ValueError, match="label costs"):
        model.write(path)
    assert path.read_text().endswith("x\n")
    with pytest.raises(FileNotFoundError):
        model.write(tmp_path / "no" / "a.npz")


@pytest.mark.parametrize(
    "table", [[[700.1, 0], [0, 700.1]], [[1e3, 1e-14], [1e-14, 1e3]]]
)
def test_a_large_cost_that_is_not_paid_leaves_no_trace(tmp_path, table):
    model = mrfopt.Model.grid(np.zeros((300, 2)), table)
    model.write(tmp_path / "a.LG")
    labels = np.arange(300) % 2
    assert mrfopt.read(bytes(tmp_path / "a.LG")).energy(labels) == model.energy(labels)


def test_labels_on_no_list_do_not_spoil_a_file(tmp_path):
    table, allowed = [[0, 0], [0, np.inf]], [[0], [0, 1]]
    model = mrfopt.Model.graph([[0], [3, 2]], [[0, 1]], table, -1, allowed=allowed)
    model.write(tmp_path / "a.LG")
    assert mrfopt.solve(mrfopt.read(tmp_path / "a.LG")).energy == 2
