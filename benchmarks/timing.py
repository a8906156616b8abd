"""What the speed benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl

COSTS = ("--margin", 0.3, "--coupon-cost", 0.5)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The median time of each, taking turns so that a busy spell hits all alike."""
    return np.median([[seconds(work) for work in works] for _ in range(repeats)], axis=0).tolist()


def command(*arguments: object, may_refuse: bool = False) -> tuple[float, float]:
    """Seconds and peak gigabytes of one `upliftcore` command."""
    # Started from a small process in between, because a child's peak counts its parent's memory at the fork.
    measure = (
        "import resource, subprocess, sys; done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(done.returncode)"
    )
    start = time.perf_counter()
    line = [sys.executable, "-c", measure, sys.executable, "-m", "upliftcore", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode and may_refuse:
        print(done.stderr.strip())
    elif done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return time.perf_counter() - start, int(done.stdout) / (1e9 if os.uname().sysname == "Darwin" else 2**20)


def campaign(
    rows: int, columns: int = 8, *, money: bool = True, offers: int = 1, seed: int = 0, first_id: int = 0
) -> pl.DataFrame:
    """A campaign for timing, unlike the simulator's: skewed numbers, counts, categories and blanks."""
    rng = np.random.default_rng(seed)
    makers = (
        lambda: pl.Series(rng.normal(size=rows).round(3)),
        lambda: pl.Series(rng.lognormal(0, 0.7, rows).round(2)),
        lambda: pl.Series(rng.poisson(3, rows)),
        lambda: pl.Series([None, *(f"kind {i}" for i in range(11))]).gather(rng.integers(0, 12, rows)),
    )
    x = pl.DataFrame({f"f{j}": makers[j % 4]() for j in range(columns)})
    a, b, arm = x["f0"].to_numpy(), x["f1"].to_numpy(), rng.integers(0, offers + 1, rows)
    log_odds = -2 + 0.5 * a + 0.3 * np.log1p(b) + (arm > 0) * (0.3 + 0.4 * np.tanh(np.where(arm % 2, a, 1 - b)))
    bought = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    return x.with_columns(
        customer_id=np.arange(rows) + first_id,
        arm=pl.Series(["control", *(f"offer {i}" for i in range(offers))]).gather(arm),
        outcome=(bought * rng.gamma(3, 25, rows)).round(2) if money else bought.astype(int),
    )
