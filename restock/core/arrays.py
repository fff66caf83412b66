"""Names for the array types that pass between the stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Days = NDArray[np.datetime64]
Rows = slice | Ints

QUANTILES = (0.05, 0.5, 0.95)
QUANTILE_COLUMNS = ("p05", "p50", "p95")


def quantile_column(level: float) -> str:
    """p05 for 0.05, and p97_5 for 0.975."""
    return "p" + f"{100 * level:013.10f}".rstrip("0").rstrip(".").replace(".", "_")
