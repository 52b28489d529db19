"""Our own Python package, from a generator's arrays to labels."""

from functools import partial

from problem import Array, grid_offsets, load
from protocol import Answer, Clock, Request, Unsupported, serve

import mrfopt


def run(arrays: dict[str, Array], request: Request, clock: Clock) -> Answer:
    if request.arrays is None:
        raise Unsupported("its adapter takes generated instances only")
    unary, pairwise, threads = arrays["unary"], arrays["pairwise"], request.threads
    if "edges" in arrays:
        terms = arrays["edges"], pairwise, arrays["weights"]
        build = partial(mrfopt.Model.graph, unary, *terms, threads=threads)
    else:
        offsets = enumerate(grid_offsets(arrays))
        weights = {tuple(offset): arrays[f"weights_{at}"] for at, offset in offsets}
        build = partial(mrfopt.Model.grid, unary, pairwise, weights, threads=threads)
    model, solver = clock.time("build", build), request.options.get("solver", "auto")
    limit = request.time_limit
    solve = partial(mrfopt.solve, model, solver, time_limit=limit, threads=threads)
    solution = clock.time("solve", solve)
    return Answer(solution.labels, solution.lower_bound, solution.stop)


if __name__ == "__main__":
    serve(load, run)
