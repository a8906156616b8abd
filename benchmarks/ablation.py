"""What the default learner loses without each of its parts.

python -m benchmarks.ablation [--seeds 2] [--data FOLDER]
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.stats import gmean

from benchmarks import public
from benchmarks.accuracy import FRESH_SEEDS, print_table
from benchmarks.real import BLACK_BOXES, REAL, split
from benchmarks.worlds import BUILT_IN, EXTREME, FLAT, FURTHER, ROLES, draw
from upliftcore.data.simulation import TRUTH
from upliftcore.models.auto import AutoModel
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.effect import fit_contrast, with_expected
from upliftcore.models.features.encoding import Encoder
from upliftcore.models.outcome.model import OutcomeFit, fit_outcome
from upliftcore.models.training import Training

WITHOUT = {
    "Nothing, with another seed": (
        "auto.effect.np.random.default_rng",
        lambda seed: np.random.Generator(np.random.SFC64(seed)),
    ),
    "Prior: a percentage effect": ("auto.pool.PROPORTIONAL", np.zeros(1)),
    "Prior: groups": ("auto.sampler.GROUP_VARIANCES", np.zeros(14)),
    "Prior: columns that predict the outcome": ("auto.atoms.OUTCOME_BONUS", 0),
    "Prior: columns in use": ("auto.prior._FIRST_COLUMNS", 1e9),
    "Prior: scaling in use": ("auto.prior._FIRST_KINDS", 1e9),
    "Prior: sizes in use": ("auto.prior._NEARBY", np.zeros((11, 11))),
    "Search: crossings": ("auto.search.Search.crossings", lambda _: ()),
    "Search: relatives": ("auto.atoms.Atom.relatives", lambda _: ()),
    "Search: variations": ("auto.search.Search.variations", lambda *_: ()),
    "Search: extensions": ("auto.search.Search.extensions", lambda *_: ()),
    "Search: rules": ("auto.search.Search.rules", lambda _: ()),
    "Guard: variance weights": ("auto.target.relative_variance", lambda *_: 1),
    "Guard: sandwich": ("auto.pool.BEYOND_DOUBT", 0),
    "Guard: few customers": ("auto.target.FEW_CUSTOMERS", 0),
    "Guard: clipping": ("auto.target.CLIP", 1e9),
}
"""A name in `upliftcore.models`, and what to put in its place."""
TOO_FAINT = ("Hillstrom Mens, visit", "Flyer")
"""Tests whose gain is too close to zero to divide by."""


@dataclass(frozen=True)
class Case:
    sample: pl.DataFrame
    unseen: pl.DataFrame
    judge: Callable[[np.ndarray], float]

    @cached_property
    def _prepared(self) -> tuple[Contrast, OutcomeFit, np.ndarray, np.ndarray]:
        features, t, y = self.sample.drop(ROLES), *(self.sample[role].to_numpy() for role in ROLES)
        encoder = Encoder.learn(features)
        training = Training(encoder.encode(features), encoder.levels, y * 1.0, t == 1, np.full(len(t), t.mean()))
        outcome, x = fit_outcome(training), encoder.encode(self.unseen)
        return Contrast.of(training, outcome.out_of_fold), with_expected(outcome), x, outcome.model.predict(x)

    def result(self) -> float:
        """Of one effect fitted directly, with no funnel steps."""
        contrast, outcome, x, expected = self._prepared
        return self.judge(AutoModel(fit_contrast(contrast, outcome), np.inf).predict(x, expected))


def simulated(world: str, seed: int) -> Case:
    fresh = draw(world, FRESH_SEEDS + seed, 10_000)
    return Case(draw(world, seed).drop(TRUTH), fresh, lambda scores: np.mean((scores - fresh[TRUTH].to_numpy()) ** 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="twice as many for real tests, and five times for flat")
    parser.add_argument("--data", type=Path, default=public.FOLDER)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")

    seeds, worlds = range(1, 5 * options.seeds + 1), [*BUILT_IN, *FURTHER, *EXTREME]
    tests = [(load(options.data), rows) for name, (load, rows) in (REAL | BLACK_BOXES).items() if name not in TOO_FAINT]
    suites = (
        [[simulated(world, seed) for seed in seeds[: options.seeds]] for world in worlds],
        [[simulated(world, seed) for seed in seeds] for world in FLAT],
        [[Case(*split(*test, seed)) for seed in seeds[: 2 * options.seeds]] for test in tests],
    )

    def results() -> list[np.ndarray]:
        return [np.mean([[case.result() for case in cases] for cases in suite], axis=1) for suite in suites]

    def row(part: str) -> list[str]:
        name, stand_in = WITHOUT[part]
        with patch(f"upliftcore.models.{name}", stand_in):
            error, flat, gain = (ablated / full for ablated, full in zip(results(), whole, strict=True))
        worst = f"{error.max():.1f} ({worlds[error.argmax()]})"
        return [part, f"{gmean(error):.2f}", worst, f"{gmean(flat):.2f}", f"{gain.mean():.2f}"]

    whole = results()
    print_table(["Without", "Simulated error", "Worst world", "Error with no effect", "Real gain"], map(row, WITHOUT))


if __name__ == "__main__":
    main()
