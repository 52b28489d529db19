"""Time PyMaxflow's `maxflow()` call on a binary Potts grid.

Usage: pymaxflow_cut.py PROBLEM.npz ANSWER.npz
"""

import sys
import time

import maxflow
import numpy as np


def ends(offset: list[int], sign: int) -> tuple[slice, ...]:
    """Select the first (sign 1) or second (sign -1) cells of the pairs."""
    steps = (sign * step for step in offset)
    return tuple(slice(max(0, -step), -step if step > 0 else None) for step in steps)


def main(problem_path: str, answer_path: str) -> None:
    problem = np.load(problem_path)
    unary, offsets = problem["unary"], problem["offsets"].tolist()
    cells = unary.size // 2
    number = int if unary.dtype.kind == "i" else float
    graph = maxflow.Graph[number](cells, cells * len(offsets))
    nodes = graph.add_grid_nodes(unary.shape[:-1])
    for direction, offset in enumerate(offsets):
        weights = problem[f"weights_{direction}"].ravel()
        first, second = (nodes[ends(offset, sign)].ravel() for sign in (1, -1))
        graph.add_edges(first, second, weights, weights)
    graph.add_grid_tedges(nodes, unary[..., 1], unary[..., 0])

    start = time.perf_counter()
    graph.maxflow()
    seconds = time.perf_counter() - start
    labels = graph.get_grid_segments(nodes).astype(np.uint8)
    np.savez(answer_path, seconds=seconds, labels=labels.ravel())


if __name__ == "__main__":
    main(*sys.argv[1:])
