"""Checks on the arrays that callers hand to the metrics."""

import numpy as np
from numpy.typing import ArrayLike

from upliftcore.arrays import Bools, Floats
from upliftcore.errors import InputError

MOST_BINS = 1000


def numbers(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must hold numbers: {error}.") from None
    _check_shape(name, array.shape, length)
    finite = np.isfinite(array)
    if not finite.all():
        first = int(finite.argmin())
        raise InputError(f"`{name}` must hold finite numbers, but position {first} is {array[first]}. Drop or fill it.")
    return array


def flags(name: str, values: ArrayLike, length: int | None, meaning: tuple[str, str]) -> Bools:
    """Zeros and ones, with at least one of each. `meaning` says what 0 and 1 stand for."""
    array = np.asarray(values)
    _check_shape(name, array.shape, length)
    ones: Bools = array == 1
    valid = ones | (array == 0)
    if not valid.all():
        found = array[valid.argmin()]
        raise InputError(f"`{name}` must be 0 ({meaning[0]}) or 1 ({meaning[1]}), but holds {found}. Recode it.")
    if ones.all() or not ones.any():
        raise InputError(f"`{name}` needs both 0 ({meaning[0]}) and 1 ({meaning[1]}), but holds only {int(ones[0])}.")
    return ones


def share(name: str, value: float) -> float:
    if not 0 < value <= 1:
        raise InputError(f"`{name}` is a share of customers, above 0 and at most 1, but is {value}. Write 30% as 0.3.")
    return float(value)


def steps(name: str, count: int) -> Floats:
    """The shares 0, 1/count, ..., 1."""
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"`{name}` must be a whole number of at least 1, but is {count}.")
    return np.arange(count + 1) / count


def bins(count: int) -> Floats:
    """The edges of that many equal bins."""
    if count > MOST_BINS:
        raise InputError(f"A table takes at most {MOST_BINS:,} bins, not {count:,}.")
    return steps("bins", count)


def _check_shape(name: str, shape: tuple[int, ...], length: int | None) -> None:
    if len(shape) != 1 or shape[0] == 0:
        raise InputError(f"`{name}` must have one value per customer, but has shape {shape}.")
    if length is not None and shape[0] != length:
        raise InputError(f"`{name}` has {shape[0]:,} values, but `y` has {length:,}. They must be the same length.")
