"""An iteration of relaxation labelling in NumPy and SciPy, in 32-bit floats.

Each label is a contiguous plane, results go into arrays that exist already, and a table
is applied once to the sum of the neighbours. Rosenfeld's update skips the criterion.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from problem import Array, load
from protocol import Answer, Clock, Request, serve
from scipy import sparse

# Stores in its second argument the support of its first, or the transposed product.
Product = Callable[[Array, Array, bool], object]


def on_grid(shape: tuple[int, ...], table: Array) -> Product:
    sums = np.zeros((len(table), *shape), np.float32)
    flat = sums.reshape(len(table), -1)

    def multiply(values: Array, out: Array, transposed: bool) -> Array:
        # Whole planes are shifted, and the two columns that wrapped round are mended.
        planes, width = values.reshape(sums.shape), shape[1]
        np.add(values[:, :-2], values[:, 2:], out=flat[:, 1:-1])
        sums[..., 0], sums[..., -1] = planes[..., 1], planes[..., -2]
        flat[:, width:] += values[:, :-width]
        flat[:, :-width] += values[:, width:]
        return np.matmul(table.T if transposed else table, flat, out=out)

    return multiply


def matrix_of(units: int, edges: Array, tables: Array) -> sparse.sparray:
    """The adjacency; or, with a table for each edge, all compatibilities in blocks."""
    rows, columns = np.vstack([edges, edges[:, ::-1]]).astype(np.int32).T
    if tables.ndim == 2:
        return sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, columns)), (units, units)
        )
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(units + 1)).astype(np.int32)
    blocks = np.concatenate([tables, tables.swapaxes(1, 2)])[order]
    return sparse.bsr_array(
        (blocks, columns[order], starts), (units * tables.shape[1],) * 2
    )


def sparse_product(matrix: sparse.sparray, records: Array) -> Array:
    product: Array = matrix @ records.reshape(matrix.shape[1], -1).squeeze()
    return product.reshape(records.shape)


def on_graph(matrix: sparse.sparray, table: Array) -> Product:
    def multiply(values: Array, out: Array, transposed: bool) -> None:
        sums = sparse_product(matrix, np.ascontiguousarray(values.T))
        if table.ndim == 2:
            np.matmul(table.T if transposed else table, sums.T, out=out)
        else:
            out[:] = sums.T

    return multiply


def rosenfeld(p: Array, multiply: Product, spare: list[Array], _step: float) -> None:
    multiply(p, spare[0], False)
    p *= spare[0]
    p *= 1 / p.sum(0)


def descend(p: Array, multiply: Product, spare: list[Array], step: float) -> None:
    """The criterion J', its gradient, and a projected step."""
    q, slopes, gradient = spare
    multiply(p, q, False)
    scale = 1 / q.sum(0)
    q *= scale
    agreement = np.einsum("ln,ln->n", p, q)
    agreement.sum()
    np.subtract(agreement, p, out=slopes)
    slopes *= scale
    multiply(slopes, gradient, True)
    gradient -= q
    gradient *= step
    p -= gradient
    project(p, q)


def project(points: Array, spare: Array) -> None:
    """Onto the simplex, by Michelot's method, which is much faster here than sorting."""
    if len(points) == 2:
        np.clip((points[0] - points[1] + 1) / 2, 0, 1, out=points[0])
        np.subtract(1, points[0], out=points[1])
        return
    points -= np.maximum(points.max(0) - 1, (points.sum(0) - 1) / len(points))
    while True:
        excess = np.maximum(points, 0, out=spare).sum(0) - 1
        if not excess.max() > 1e-5:
            break
        points -= excess / (points > 0).sum(0, np.uint8)
    points[:] = spare


def run(arrays: dict[str, Array], request: Request, clock: Clock) -> Answer:
    start, table = arrays["probabilities"], arrays["table"]
    records = start.reshape(-1, start.shape[-1])
    if "edges" in arrays:
        matrix = matrix_of(len(records), arrays["edges"], table)
        multiply = on_graph(matrix, table)
    else:
        multiply = on_grid(start.shape[:-1], table)
    p = np.ascontiguousarray(records.T / records.sum(1))
    spare = [np.ones_like(p) for _ in range(3)]
    for step in arrays["steps"].tolist():
        if request.solver == "product":
            clock.time("solve", lambda: sparse_product(matrix, records))
        else:
            update = rosenfeld if request.solver == "rosenfeld" else descend
            clock.time("solve", partial(update, p, multiply, spare, step))
    return Answer(p.argmax(0))


if __name__ == "__main__":
    serve(load, run)
