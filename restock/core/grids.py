"""Arithmetic on arrays with a row for each series and a column for each period."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from restock.core.arrays import Flags, Floats, Ints


def sum_by(groups: Ints, values: Floats | Flags, count: int = 0) -> Floats:
    """Add up the rows of `values` within each group; `count` allows for empty groups at the end."""
    count = count or groups.max() + 1
    members = sparse.csr_array(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups))
    )
    return members @ values


def linked_groups(first: Ints, second: Ints, count: int) -> Ints:
    """For each of so many things, the same number as for all that a chain of these pairs joins it to."""
    return connected_components(sparse.coo_array((np.ones(len(first)), (first, second)), (count, count)), False)[1]


def ratio(top: Floats | Ints, bottom: Floats | Ints, otherwise: float = 0.0) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(bottom > 0, top / bottom, otherwise)


def running_total(values: Floats | Flags) -> Floats:
    """Column `t` is the sum of the columns before `t`, so any window's sum is one subtraction."""
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    totals[..., 1:] = values  # twice as fast as casting while summing
    return np.cumsum(totals, axis=-1, out=totals)


def centred_sum(values: Floats | Flags, width: int) -> Floats:
    """Sums over `width` columns around each column; at either end the window stops moving and keeps its width."""
    totals, columns = running_total(values), values.shape[-1]
    width = min(width, columns)
    first, last = width // 2, width // 2 + columns - width
    sums = np.empty(values.shape, np.float32)
    np.subtract(totals[..., width:], totals[..., : columns - width + 1], out=sums[..., first : last + 1])
    sums[..., :first], sums[..., last:] = sums[..., first : first + 1], sums[..., last : last + 1]
    return sums


def latest_before(flags: Flags) -> Ints:
    """For each cell, the last column at or before it that is set, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(flags.shape[-1], dtype=np.int16), np.int16(-1)), axis=-1)


def run_bounds(flags: Flags) -> tuple[Ints, Ints]:
    """For each set cell, the first column of its run of set cells, and the column after the last."""
    return latest_before(~flags) + 1, flags.shape[-1] - 1 - latest_before(~flags[..., ::-1])[..., ::-1]


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def discount_sums(values: Floats, half_lives: Floats) -> Floats:
    """Turn (periods, statistics, series) values, in place, into the running sums of exponential smoothing."""
    keep = (0.5 ** (1 / half_lives)).astype(np.float32)[:, None]
    values += np.float32(1e-20)  # a sum that decays into the subnormal range is very slow to multiply
    for period in range(1, len(values)):
        values[period] += keep * values[period - 1]
    return values
