"""PyMaxflow: the graph is sized beforehand and built in bulk, with integers if it can be."""

import maxflow
import numpy as np
from problem import Network, read_network
from protocol import Answer, Clock, Request, serve


def run(network: Network, request: Request, clock: Clock) -> Answer:
    count = len(network.source)
    nodes = np.arange(count)

    def build() -> maxflow.GraphInt | maxflow.GraphFloat:
        kind = float if network.source.dtype.kind == "f" else int
        graph = maxflow.Graph[kind](count, len(network.first))
        graph.add_nodes(count)
        graph.add_edges(network.first, network.second, network.forward, network.reverse)
        graph.add_grid_tedges(nodes, network.source, network.sink)
        return graph

    graph = clock.time("build", build)
    flow = clock.time("solve", graph.maxflow)
    return Answer(graph.get_grid_segments(nodes), network.constant + flow, "optimal")


if __name__ == "__main__":
    serve(read_network, run)
