"""The default learner beside eight common ones, on campaigns with a known uplift.

python -m benchmarks.accuracy [--seeds 5] [--further-seeds 3] [--time-only]
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import polars as pl
from scipy.stats import gmean
from tqdm import tqdm

import upliftcore as uc
from benchmarks.baselines import BASELINES, Recipe, one_hot
from benchmarks.worlds import BUILT_IN, FURTHER, ROLES, draw
from upliftcore.data.simulation import TRUTH
from upliftcore.parallel import cores

FRESH_CUSTOMERS = 50_000
FRESH_SEEDS = 1000
"""Added to a campaign's seed to draw the customers that it is judged on."""


def fit(
    model: str, campaign: pl.DataFrame, seed: int, recipes: dict[str, Recipe] = BASELINES
) -> tuple[Callable[[pl.DataFrame], np.ndarray], float]:
    """A function from customers to uplift, and the seconds spent fitting. Only `auto` is charged for its encoding."""
    features = campaign.drop(ROLES)
    if model == "auto":
        loaded = uc.load_campaign(
            campaign, treatment="treated", control=0, outcome="outcome", features=features.columns
        )
        start = time.perf_counter()
        return uc.fit_model(loaded, "auto", seed=seed).predict, time.perf_counter() - start
    x, t, y = one_hot(features), campaign["treated"].to_numpy(), campaign["outcome"].cast(pl.Float64).to_numpy()
    start = time.perf_counter()
    predict = recipes[model](x, t, y, seed, cores())
    return lambda customers: predict(one_hot(customers, like=features)), time.perf_counter() - start


def profit_missed(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Per customer, against a perfect list, when a send costs the mean uplift."""
    cost = truth.mean()
    return float(np.mean((truth - cost) * ((truth > cost).astype(float) - (predicted > cost))))


def grade(worlds: Iterable[str], models: list[str], seeds: int) -> pl.DataFrame:
    """A row for each world and model, with means over the seeds."""
    rows = []
    for world, seed in tqdm([(world, seed) for world in worlds for seed in range(1, seeds + 1)], disable=None):
        campaign, fresh = draw(world, seed).drop(TRUTH), draw(world, FRESH_SEEDS + seed, FRESH_CUSTOMERS)
        truth = fresh[TRUTH].to_numpy()
        for model in models:
            predict, seconds = fit(model, campaign, seed)
            predicted = predict(fresh.drop(*ROLES, TRUTH))
            mse = np.mean((predicted - truth) ** 2)
            rows.append((world, model, mse, np.sqrt(mse), profit_missed(predicted, truth), seconds))
    runs = pl.DataFrame(rows, schema=["world", "model", "mse", "pehe", "missed", "seconds"], orient="row")
    return runs.group_by("world", "model", maintain_order=True).mean()


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print()
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(row) + " |", flush=True)


def report(title: str, results: pl.DataFrame, *, time_only: bool) -> None:
    worlds, models = (results[column].unique(maintain_order=True).to_list() for column in ("world", "model"))

    def of(model: str, measure: str) -> np.ndarray:
        return results.filter(model=model)[measure].to_numpy()

    ratios = {"Time against DR": of("auto", "seconds") / of("DR", "seconds")}
    if not time_only:
        best = np.min([of(model, "mse") for model in BASELINES], axis=0)
        ratios = {
            "Squared error against DR": of("auto", "mse") / of("DR", "mse"),
            "Squared error against the best baseline": of("auto", "mse") / best,
            "Profit missed against DR": of("auto", "missed") / of("DR", "missed"),
        } | ratios
    print(f"\n## {title}")
    rows = ([name, *(f"{value:.2f}" for value in (gmean(ratio), *ratio))] for name, ratio in ratios.items())
    print_table(["auto", "Geometric mean", *worlds], rows)
    measure, heading = ("seconds", "Seconds") if time_only else ("pehe", "PEHE")
    print_table([heading, *worlds], ([model, *(f"{value:#.3g}" for value in of(model, measure))] for model in models))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--further-seeds", type=int, default=3)
    parser.add_argument("--time-only", action="store_true", help="time auto and DR on the built-in worlds")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn|econml|causalml")

    models = ["auto", "DR"] if options.time_only else ["auto", *BASELINES]
    for model in models:  # so that no import is timed
        fit(model, draw("coupon_small", 0).drop(TRUTH), 0)
    print(f"Cores in use: {cores()}")
    built_in = grade(BUILT_IN, models, options.seeds)
    report(f"Built-in worlds, seeds 1 to {options.seeds}", built_in, time_only=options.time_only)
    if options.time_only:
        return
    further = grade(FURTHER, models, options.further_seeds)
    report(f"Further worlds, seeds 1 to {options.further_seeds}", further, time_only=False)


if __name__ == "__main__":
    main()
