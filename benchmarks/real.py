"""The default learner beside tuned peers, on real tests and on real features with a black box as the effect.

python -m benchmarks.real [--samples 10] [--data FOLDER]

For scores s and a doubly robust outcome η, the mean of s² − 2sη on unseen rows is the squared error less a constant (Yu
and Sun, ICLR 2025). So two models can be compared though the true uplift is unknown.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import public
from benchmarks.accuracy import fit, print_table
from benchmarks.peers import PEERS
from benchmarks.public import Draw
from benchmarks.worlds import ROLES

REAL: dict[str, tuple[Callable[[Path], Draw], int]] = {
    "Hillstrom Womens, visit": (lambda folder: public.real(public.hillstrom(folder, "Womens", "visit")), 8_000),
    "Hillstrom Mens, visit": (lambda folder: public.real(public.hillstrom(folder, "Mens", "visit")), 8_000),
    "Starbucks": (lambda folder: public.real(public.starbucks(folder)), 20_000),
    "Wording": (lambda folder: public.real(public.read(folder / "wording.csv")), 3_000),
    "Flyer": (lambda folder: public.real(public.read(folder / "flyer.csv")), 3_000),
}
BLACK_BOXES: dict[str, tuple[Callable[[Path], Draw], int]] = {
    "Bank, boosted trees": (public.bank, 6_000),
    "Telco, neural network": (public.telco, 3_000),
    "ACIC, random forest": (public.acic, 2_500),
}
"""Each with the number of rows that it trains on."""


def split(draw: Draw, rows: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame, Callable[[np.ndarray], float]]:
    """A training sample, the other rows' features, and how far scores for them beat the sample's average effect."""
    rng = np.random.default_rng(seed)
    campaign, uplift = draw(rng)
    learn, unseen = np.split(rng.permutation(len(campaign)), [rows])
    sample, uplift = campaign[learn], uplift[unseen]
    average = sample.filter(treated=1)["outcome"].mean() - sample.filter(treated=0)["outcome"].mean()

    def gain(scores: np.ndarray) -> float:
        return float(np.mean((average - uplift) ** 2 - (scores - uplift) ** 2))

    return sample, campaign[unseen].drop(ROLES), gain


def gains(model: str, draw: Draw, rows: int, samples: int) -> np.ndarray:
    """Times 10,000, for each training sample."""
    splits = ((seed, *split(draw, rows, seed)) for seed in range(1, samples + 1))
    return 1e4 * np.array([gain(fit(model, sample, seed, PEERS)[0](unseen)) for seed, sample, unseen, gain in splits])


def summary(found: dict[str, np.ndarray]) -> list[str]:
    """Each model's mean gain, the lead over the best peer with its standard error, and a ratio if that peer gains."""

    def figure(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{1 if abs(value) >= 1 else 2}f}"

    auto, best = found["auto"], max((found[peer] for peer in PEERS), key=np.mean)
    lead = f"{figure(np.mean(auto - best))} ± {figure(np.std(auto - best, ddof=1) / np.sqrt(len(auto)))}"
    ratio = f"{auto.mean() / best.mean():.2f}" if best.mean() > 2 * best.std(ddof=1) / np.sqrt(len(best)) else ""
    return [*(figure(one.mean()) for one in found.values()), lead, ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--data", type=Path, default=public.FOLDER, help="holds the files listed in docs/auto.md")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn|econml|stochtree")

    models, table = ["auto", *PEERS], []
    for name, (load, rows) in (REAL | BLACK_BOXES).items():
        draw = load(options.data)
        found = {model: gains(model, draw, rows, options.samples) for model in models}
        table.append([f"{name} ({rows:,})", *summary(found)])
    print_table(["Test (training rows)", *models, "Lead", "Ratio"], table)


if __name__ == "__main__":
    main()
