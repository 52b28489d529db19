"""Time PyMaxflow's `maxflow()` call on a binary Potts grid with integer costs.

Usage: pymaxflow_cut.py PROBLEM.npz ANSWER.npz
"""

import sys
import time
from typing import Any

import maxflow
import numpy as np
from numpy.typing import NDArray

# Quick cuts are repeated, so that their time is not that of cold caches.
MOST_RUNS = 5
ENOUGH_SECONDS = 0.3


def ends(offset: list[int], sign: int) -> tuple[slice, ...]:
    """Select the first (sign 1) or second (sign -1) cells of the pairs."""
    steps = (sign * step for step in offset)
    return tuple(slice(max(0, -step), -step if step > 0 else None) for step in steps)


def solve(problem: dict[str, NDArray[Any]]) -> tuple[float, NDArray[np.bool_]]:
    """Build the graph, and return the seconds of its cut and the labels."""
    unary, offsets = problem["unary"], problem["offsets"].tolist()
    cells = unary.size // 2
    graph = maxflow.Graph[int](cells, cells * len(offsets))
    nodes = graph.add_grid_nodes(unary.shape[:-1])
    for direction, offset in enumerate(offsets):
        weights = problem[f"weights_{direction}"].ravel()
        first, second = (nodes[ends(offset, sign)].ravel() for sign in (1, -1))
        graph.add_edges(first, second, weights, weights)
    graph.add_grid_tedges(nodes, unary[..., 1], unary[..., 0])

    start = time.perf_counter()
    graph.maxflow()
    return time.perf_counter() - start, graph.get_grid_segments(nodes)


def main(problem_path: str, answer_path: str) -> None:
    problem = dict(np.load(problem_path))
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        seconds, labels = solve(problem)
        times.append(seconds)
    flat_labels = labels.astype(np.uint8).ravel()
    np.savez(answer_path, seconds=np.median(times), labels=flat_labels)


if __name__ == "__main__":
    main(*sys.argv[1:])
