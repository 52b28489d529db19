"""Write functions.h5.gz, an OpenGM model with every type of function. Needs h5py."""

import gzip
import io
from pathlib import Path

import h5py

# Type, then its number of functions, its indices and its values.
TYPES: list[tuple[int, int, list[int], list[float]]] = [
    (16006, 2, [2, 3, 2, 3], [1, 4, 1e6 + 0.5, 0.25]),
    (16011, 0, [], []),
    (16000, 2, [3, 2, 3, 4, 2, 2, 4], [*range(24), *range(0, 80, 10)]),
    (16001, 2, [2, 3, 4, 1, 5, 3, 2, 3, 4, 1, 13], [0.5, 7, 1, -3]),
    (16002, 1, [2, 4], [2]),
    (16003, 1, [3, 4], [2, 3]),
    (16004, 1, [2, 3], [5]),
    (16005, 1, [3, 4], [5, 7]),
    (16007, 2, [3, 2, 3, 4, 3, 2, 3, 4], [2, 9, 8, 3]),
]
# Function, position of its type, arity, variables.
FACTORS = [
    [0, 2, 3, 0, 1, 2],
    [1, 2, 2, 0, 2],
    [0, 3, 2, 1, 2],
    [1, 3, 3, 0, 1, 2],
    [0, 4, 2, 0, 2],
    [0, 5, 2, 1, 2],
    [0, 6, 2, 0, 1],
    [0, 7, 2, 1, 2],
    [0, 0, 2, 0, 1],
    [1, 0, 2, 0, 1],
    [0, 8, 3, 0, 1, 2],
    [1, 8, 3, 0, 1, 2],
]


def main() -> None:
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        group = file.create_group("gm")
        counts = [number for row in TYPES for number in row[:2]]
        indices = {
            "header": [2, 0, 3, len(FACTORS), len(TYPES), *counts, 1],
            "numbers-of-states": [2, 3, 4],
            "factors": [number for row in FACTORS for number in row],
        }
        for kind, count, own_indices, values in TYPES:
            if count:
                indices[f"function-id-{kind}/indices"] = own_indices
                group.create_dataset(
                    f"function-id-{kind}/values", data=values, dtype="f8"
                )
        for name, numbers in indices.items():
            group.create_dataset(name, data=numbers, dtype="u8")
    packed = gzip.compress(content.getvalue(), mtime=0)
    Path(__file__).with_name("functions.h5.gz").write_bytes(packed)


if __name__ == "__main__":
    main()
