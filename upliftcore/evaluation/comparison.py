"""The held-out scores of several models, and how they measure up."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from upliftcore.arrays import Floats, Ints
from upliftcore.data.campaign import Campaign
from upliftcore.errors import InputError
from upliftcore.evaluation.predictions import OfferPredictions
from upliftcore.evaluation.verdict import Verdict, is_open, judge, lead_over_random
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.order import Order, ScoreBins
from upliftcore.metrics.ranking import Ranking, bin_table
from upliftcore.metrics.sums import Sample
from upliftcore.models.crossfit import HeldOut
from upliftcore.models.learners import require_usable

DECILES = np.arange(11) / 10
_COMMON_NOISE = 2  # the gap between two cross-fitted models is mostly fitting noise, whose error counts twice


@dataclass(frozen=True, eq=False)
class ModelScores:
    make_score: Callable[[], Floats]
    """Called when first needed, so that its memory does not add to that of the fitting."""
    judged: Ints | slice
    is_uplift: bool
    instability: float | None
    fits: list[HeldOut] = field(default_factory=list, repr=False)
    """For each offer, as the folds gave them. Kept only of a model that can be chosen."""

    @cached_property
    def score(self) -> Floats:
        """For every customer of the campaign, in file order."""
        return self.make_score()

    @cached_property
    def order(self) -> Order:
        """Of the judged customers."""
        return Order(self.score[self.judged])


@dataclass(frozen=True, eq=False)
class Comparison:
    """Models judged on a campaign. With several offers, the leaderboard and curves are the first one's."""

    predictions: OfferPredictions = field(repr=False)
    models: dict[str, ModelScores] = field(repr=False)
    """The first drives the verdict and the recommendation."""
    judged: Ints | slice = field(repr=False)
    """Everyone, unless half were set aside for training."""
    sampled_rows: int | None
    """How many rows each model was trained on, if the file was too large to use whole."""
    noise_reduction: bool = True
    named: "Comparison | None" = field(default=None, repr=False)
    """Where the first model was chosen after the results were in, the comparison led by the one named in advance."""
    _samples: dict[tuple[str, bool], Sample] = field(default_factory=dict, init=False, repr=False)

    @property
    def campaign(self) -> Campaign:
        return self.predictions.campaign

    @property
    def offers(self) -> tuple[str, ...]:
        return self.campaign.offers

    @property
    def seed(self) -> int:
        return self.predictions.seed

    @property
    def primary(self) -> str:
        return next(iter(self.models))

    @property
    def holdout(self) -> bool:
        return self.predictions.half_holdout

    @property
    def uplift(self) -> Floats:
        """The first model's scores, as uplift."""
        return np.asarray(self.predictions.uplift[0], dtype=float)

    @cached_property
    def scores(self) -> pl.DataFrame:
        return pl.DataFrame({key: model.score.astype(float) for key, model in self.models.items()})

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The judged customers' features."""
        return self.campaign.frame()[self.judged]

    @cached_property
    def plain(self) -> "Comparison":
        """The same scores, judged by plain differences."""
        if not self.noise_reduction:
            return self
        return replace(self, noise_reduction=False, named=self.named and self.named.plain)

    def choose(self, model: str) -> "Comparison":
        """With another of its models driving the decision. Nothing is fitted again, and the verdict stays as it is."""
        first = self.named or self
        if model == first.primary:
            return first
        require_usable(model)
        if model not in first.models:
            raise InputError(f'The model "{model}" was not compared. Add it to `models`.')
        own = first.models[model]
        chosen = replace(
            first, predictions=replace(first.predictions, fits=own.fits), models={model: own} | first.models
        )
        return chosen.chosen_over(first)

    def chosen_over(self, named: "Comparison") -> "Comparison":
        """As a choice made after seeing `named`, which is of the same customers and folds."""
        return replace(self, predictions=replace(self.predictions, beside=named.predictions), named=named)

    @cached_property
    def plain_sample(self) -> Sample:
        return self.campaign.sample.take(self.judged)

    @cached_property
    def sample(self) -> Sample:
        """The judged customers' outcomes, less what their history predicts if noise is reduced."""
        return self._less(self.campaign, self.predictions.expected)

    def sample_of(self, name: str, *, modelled: bool) -> Sample:
        """The same for another outcome, as it stands in the file. Its history counts only if it is `modelled`."""
        if (name, modelled) not in self._samples:
            expected = self.predictions.of_outcome(name).expected if modelled else 0.0
            self._samples[name, modelled] = self._less(self.predictions.measuring(name), expected)
        return self._samples[name, modelled]

    def _less(self, campaign: Campaign, expected: Floats | float) -> Sample:
        assignment, y = campaign.assignment, campaign.y
        if not self.noise_reduction or (assignment.basis == "constant" and not campaign.features):
            return self.plain_sample if campaign is self.campaign else self.plain_sample.of(y[self.judged])
        left = assignment.centred(y - expected) if assignment.baseline is None else y - assignment.baseline
        return self.plain_sample.of(left[self.judged])

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return {key: self.rank(model.order, model.instability) for key, model in self.models.items()}

    def rank(self, order: Order, instability: float | None = None) -> Ranking:
        return Ranking.from_parts(order, self.sample, self.plain_sample, instability)

    @cached_property
    def oracle(self) -> Ranking | None:
        """The ranking by true uplift, when that is known."""
        truth = self.campaign.true_uplift
        return None if truth is None else self.rank(Order(truth[self.judged]))

    @cached_property
    def leads(self) -> list[float]:
        """For each offer, how far the first model's ranking is ahead of random, in standard errors."""
        return [
            lead_over_random(self.sample, offer, score[self.judged], cross_fitted=not self.holdout)
            for offer, score in enumerate([self.models[self.primary].score, *self.predictions.uplift[1:]], start=1)
        ]

    @cached_property
    def verdict(self) -> Verdict:
        if self.named:
            return self.named.verdict
        if self.campaign.unbalanced:
            return "no sign"
        lead, offer = max(self.leads), 1 + int(np.argmax(self.leads))
        splits = self.predictions.resplits if is_open(lead, self.campaign.customers) and not self.holdout else []
        again = (fits[offer - 1] for fits in splits)
        leads = [
            lead_over_random(self._less(self.campaign, one.expected), offer, one.score, cross_fitted=True)
            for one in again
        ]
        return judge([lead, *leads], len(self.offers))

    @property
    def targeting_helps(self) -> bool:
        return self.verdict == "helps"

    @cached_property
    def effect(self) -> Estimate:
        """The overall effect as the curves measure it."""
        return self.rankings[self.primary].uplift_at_k(1)

    @cached_property
    def deciles(self) -> pl.DataFrame:
        """The first model's deciles, predicted beside measured."""
        return self.calibration(self.primary)

    def calibration(self, model: str) -> pl.DataFrame:
        scored = self.models[model]
        cells, truth = scored.order.grid, self.campaign.true_uplift
        table = bin_table(self.sample, self.plain_sample, cells, DECILES)
        predicted = scored.score[self.judged] if scored.is_uplift else None
        return self.describe_deciles(table, cells, predicted, None if truth is None else truth[self.judged])

    def describe_deciles(
        self, table: pl.DataFrame, cells: ScoreBins, predicted: Floats | None, truth: Floats | None
    ) -> pl.DataFrame:
        """With means as they stand in the file, and the judged customers' predicted and true uplift if known."""
        known = {name: one for name, one in (("predicted", predicted), ("true_uplift", truth)) if one is not None}
        return table.with_columns(
            pl.col("treated_mean", "control_mean") * self.campaign.sign + 0.0,
            **{name: pl.Series(cells.means(DECILES, values)) for name, values in known.items()},
        )

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        return self.leaderboard_at(0.3)

    def leaderboard_at(self, share: float) -> pl.DataFrame:
        """Best Qini area first, with the uplift in the top `share`."""
        top, truth, rows = f"top{100 * share:g}", self.campaign.true_uplift, []
        for standing in self._standings:
            ranking = self.rankings[str(standing["model"])]
            row = standing | ranking.uplift_at_k(share).as_columns(f"uplift_{top}")
            if truth is not None:
                edges = np.array([0, share])
                row[f"true_{top}"] = float(ranking.order.cells(edges).means(edges, truth[self.judged])[0])
            rows.append(row)
        return pl.DataFrame(rows).fill_nan(None)

    @cached_property
    def _standings(self) -> list[dict[str, str | float]]:
        areas = {key: ranking.area("qini") for key, ranking in self.rankings.items()}
        ranked = sorted(areas, key=lambda key: -areas[key].value)
        leader, truth, rows = self.rankings[ranked[0]].area_influence("qini"), self.campaign.true_uplift, []
        for key in ranked:
            model = self.models[key]
            se = self.sample.spread(self.rankings[key].area_influence("qini") - leader)
            gap = Estimate.of(
                areas[key].value - areas[ranked[0]].value, se * _COMMON_NOISE ** (0 if self.holdout else 0.5)
            )
            row: dict[str, str | float] = {"model": key, **areas[key].as_columns("qini_area", "qini")}
            row |= self.rankings[key].area("uplift").as_columns("auuc") | gap.as_columns("gap")
            row["standing"] = "best" if key == ranked[0] else "behind" if gap.clear else "tied with the best"
            if truth is not None:
                error = (model.score - truth)[self.judged]
                row["pehe"] = float(np.sqrt(np.mean(error**2))) if model.is_uplift else np.nan
            rows.append(row)
        return rows
