"""Splitting customers into folds."""

import numpy as np

from upliftcore.arrays import Floats, Ints


def assign_folds(arm: Ints, outcome: Floats, customer: Ints | None, count: int, seed: int) -> Ints:
    """Deal rows into `count` folds, evenly by arm and by whether the customer bought.

    `customer` numbers the customers from 0 when some have several rows; those rows stay together.
    """
    stratum = 2 * arm.astype(np.int8) + (outcome != 0)
    if customer is not None:
        _, first, customer = np.unique(customer, return_index=True, return_inverse=True)
        stratum = stratum[first]
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    dealing_order = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    fold = np.empty(len(stratum), dtype=np.int8)
    fold[dealing_order] = np.arange(len(stratum)) % count
    return fold if customer is None else fold[customer]
