"""pytoulbar2: its own reader and its default search. `vac=1` adds VAC in preprocessing."""

import math

import pytoulbar2
from protocol import Answer, Clock, Request, Unsupported, serve

# The decimals that it keeps of costs that are not integers, as its command does.
RESOLUTION = 7


def read(request: Request) -> pytoulbar2.CFN | None:
    network = pytoulbar2.CFN(
        resolution=0 if request.format == "wcsp" else RESOLUTION,
        vac=int(request.options.get("vac", 0)),
    )
    try:
        network.Read(request.model)
    except network.Contradiction:
        return None
    if network.GetNbVars() == 0:
        raise Unsupported("its reader found no variables, as after a line of comment")
    return network


def run(network: pytoulbar2.CFN | None, request: Request, clock: Clock) -> Answer:
    if network is None:
        return Answer(None, stop="infeasible")
    limit = math.ceil(request.time_limit)
    found = clock.time("solve", lambda: network.Solve(timeLimit=limit))
    labels = None if found is None else found[0]
    # It divides each UAI table by its largest value, and leaves that out of its costs.
    shift = network.Option.markov_log
    if network.Option.limited:
        return Answer(labels, network.GetDDualBound() - shift, "time_limit")
    if found is None:
        return Answer(None, stop="infeasible")
    return Answer(labels, found[1] - shift, "optimal")


if __name__ == "__main__":
    serve(read, run)
