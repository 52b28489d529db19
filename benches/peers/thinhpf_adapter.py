"""thinhpf (pseudoflow): only the cut is found; the flow is not recovered."""

from typing import Any

import numpy as np
import thinhpf
from problem import Network, read_network
from protocol import Answer, Clock, Request, Unsupported, serve


def run(network: Network, request: Request, clock: Clock) -> Answer:
    count = len(network.source)
    nodes, source, sink = np.arange(count), count, count + 1
    tails = [np.full(count, source), nodes, network.first, network.second]
    heads = [nodes, np.full(count, sink), network.second, network.first]
    capacities = np.concatenate(
        [network.source, network.sink, network.forward, network.reverse]
    )
    largest = max(capacities.max(), network.source.sum(), network.sink.sum())
    if capacities.dtype.kind == "f" or largest >= 2**31:
        raise Unsupported("it is exact only where 32-bit integers hold every sum")
    used = capacities > 0
    arcs = [np.concatenate(ends)[used].astype(np.uint32) for ends in (tails, heads)]
    capacities = capacities[used].astype(np.int32)

    def build() -> Any:  # noqa: ANN401 (its classes are private)
        graph = thinhpf.hpf(count + 2, len(capacities), **request.options)
        graph.add_node(count + 2)
        graph.set_source(source)
        graph.set_sink(sink)
        graph.add_edges(*arcs, capacities)
        return graph

    graph = clock.time("build", build)
    clock.time("solve", graph.mincut)
    labels = [graph.what_label(node) for node in range(count)]
    return Answer(labels, network.constant + graph.compute_maxflow(), "optimal")


if __name__ == "__main__":
    serve(read_network, run)
