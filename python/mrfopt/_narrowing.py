"""Carries 64-bit floats and wide integers through float32, and back."""

import math

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array

_PROBES = 1 << 14
# Differences between 2**-this and 2**this suit float32 as they are.
_EXPONENT = 100


def is_wide(dtype: np.dtype[np.generic]) -> bool:
    return dtype.itemsize > (4 if dtype.kind == "f" else 2)


class Narrowed:
    """Wide values as `samples`, which are `(value - origin) / unit`."""

    def __init__(self, values: Array, holes: NDArray[np.bool_] | None) -> None:
        known = (values if holes is None else values[~holes]).ravel()
        known = known[np.isfinite(known)]
        # Of distinct values, so that a common no-data value is not taken for typical.
        probes = np.unique(known[:: known.size // _PROBES + 1] if known.size else 0)
        self._origin = probes.astype(values.dtype)[probes.size // 2]
        if holes is not None:
            values = np.where(holes[..., None], self._origin, values)
        self._values = values
        self.unit = 1.0
        if values.dtype.kind == "f":
            self.unit = self._unit(known, probes)
            offsets = values / self.unit - self._origin / self.unit
        else:
            # Unsigned differences wrap around, and so are exact.
            wide, origin = values.astype(np.uint64), self._origin.astype(np.uint64)
            below = -(origin - wide).astype(float)
            offsets = np.where(values < self._origin, below, wide - origin)
        self.samples = offsets.astype(np.float32)

    def _unit(self, known: Array, probes: Array) -> float:
        """A power of two, so that it rounds nothing."""
        farthest = float(known[np.abs(known).argmax()]) if known.size else 0.0
        exponent = math.frexp(farthest)[1]
        if exponent < -_EXPONENT // 2:
            return math.ldexp(1, exponent)
        if exponent <= _EXPONENT:
            return 1.0
        unit = math.ldexp(1, exponent - _EXPONENT)
        if probes.size > 2 and abs(self._origin) / unit < 2.0**-_EXPONENT:
            raise ValueError(
                f"image holds {farthest}, which is too far from its other values; "
                "if that stands for no data, mask it"
            )
        return unit

    def widen(self, restored: Array) -> Array:
        """The values of `restored` samples. Those that did not change are exact."""
        offsets = restored.astype(float)
        if self._values.dtype.kind == "f":
            limit = float(np.finfo(float).max) / max(self.unit, 1)
            values = (offsets + self._origin / self.unit).clip(
                -limit, limit
            ) * self.unit
        else:
            limits, origin = np.iinfo(self._values.dtype), int(self._origin)
            sizes = np.rint(np.abs(offsets)).clip(0, np.nextafter(2.0**64, 0))
            steps, start = sizes.astype(np.uint64), self._origin.astype(np.uint64)
            down = start - np.minimum(steps, np.uint64(origin - limits.min))
            up = start + np.minimum(steps, np.uint64(limits.max - origin))
            values = np.where(offsets < 0, down, up).astype(self._values.dtype)
        return np.where(restored == self.samples, self._values, values)
