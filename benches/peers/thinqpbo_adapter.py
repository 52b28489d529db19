"""thinqpbo: roof duality with weak persistencies, then QPBO-I on what is undecided."""

from time import perf_counter
from typing import NamedTuple

import numpy as np
import thinqpbo
from problem import read_problem
from protocol import Answer, Clock, Request, serve


class Terms(NamedTuple):
    """The arguments of its calls, made beforehand so that their memory is not its own."""

    kind: type
    unary: list[list[float]]
    pairs: list[tuple[list[int], list[float]]]
    constant: float


def read_terms(request: Request) -> Terms:
    problem = read_problem(request)
    is_integer = problem.require(binary=True)
    tables = problem.weighted_tables().reshape(-1, 4)
    # It sums twice the energy in the type of its costs.
    fits = 2 * (abs(tables).sum() + abs(problem.unary.astype(float)).sum()) < 2**31
    kind = int if is_integer and fits else float
    edges = np.stack([problem.first, problem.second], axis=-1).tolist()
    pairs = list(zip(edges, tables.astype(kind).tolist(), strict=True))
    return Terms(kind, problem.unary.astype(kind).tolist(), pairs, problem.constant)


def run(given: Terms, request: Request, clock: Clock) -> Answer:
    kind, unary, terms, constant = given
    count = len(unary)

    def build() -> thinqpbo.QPBOInt | thinqpbo.QPBODouble:
        make = thinqpbo.QPBOInt if kind is int else thinqpbo.QPBODouble
        graph = make(count, len(terms))
        graph.add_node(count)
        for variable, costs in enumerate(unary):
            graph.add_unary_term(variable, *costs)
        for ends, costs in terms:
            graph.add_pairwise_term(*ends, *costs)
        graph.merge_parallel_edges()
        return graph

    def read_labels() -> list[int]:
        return [graph.get_label(variable) for variable in range(count)]

    graph = clock.time("build", build)
    clock.time("solve", graph.solve)
    graph.compute_weak_persistencies()
    bound = constant + graph.compute_twice_lower_bound() / 2
    undecided = sum(label < 0 for label in read_labels())
    stop = "converged" if undecided else "optimal"

    start = perf_counter()
    for _ in range(int(request.options.get("improvements", 0)) if undecided else 0):
        if perf_counter() - start > request.time_limit:
            stop = "time_limit"
            break
        graph.improve()
    clock.times["solve"][-1] += perf_counter() - start
    return Answer(np.maximum(read_labels(), 0), bound, stop, undecided)


if __name__ == "__main__":
    serve(read_terms, run)
