"""What the leading model expects of every offer, for every customer: the input to a decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.campaign import Campaign
from upliftcore.evaluation.verdict import SPLITS
from upliftcore.models.crossfit import FOLDS, HeldOut, align_folds, cross_fit
from upliftcore.models.fitting import encode_campaign
from upliftcore.models.folds import assign_folds
from upliftcore.models.learners import LEARNERS, load_learner
from upliftcore.models.propensity import with_outcome
from upliftcore.models.purchases import held_out_purchases
from upliftcore.models.workers import Progress, quiet

_FEW_UNITS = 50


def held_out_fits(
    campaign: Campaign, fold: Ints, keys: Sequence[str], seed: int, progress: Progress
) -> Iterator[list[HeldOut]]:
    """Each model's result for every offer. With nothing to tell customers apart, it can only give the average."""
    if campaign.features:
        yield from cross_fit(encode_campaign(campaign, seed)[1], fold, keys, progress)
        return
    expected = np.full(campaign.customers, campaign.y.mean())
    for key in keys:
        if key not in LEARNERS:
            load_learner(key)  # raises, with the choices
        effects = (np.full(campaign.customers, campaign.effect_of(i + 1).value) for i in range(len(campaign.offers)))
        yield [HeldOut(key, expected if key == "response" else effect, expected, 0.0) for effect in effects]


@dataclass(frozen=True, eq=False)
class OfferPredictions:
    """Arrays have a row per offer and a column per customer."""

    campaign: Campaign = field(repr=False)
    fits: list[HeldOut] = field(repr=False)
    fold: Ints = field(repr=False)
    seed: int
    half_holdout: bool
    beside: "OfferPredictions | None" = field(default=None, repr=False)
    """Another model's, on the same folds. What does not depend on the model is fitted once, there."""
    _measuring: dict[str, Campaign] = field(default_factory=dict, init=False, repr=False)
    _others: dict[str, "OfferPredictions"] = field(default_factory=dict, init=False, repr=False)

    @property
    def expected(self) -> Floats:
        """Each customer's held-out expected outcome, ignoring the arm. It has no row per offer."""
        return self.fits[0].expected

    @cached_property
    def held_out(self) -> Floats:
        """Uplift as each fold's model gave it. No customer had a part in their own, so money is measured on these.

        Where a fold is a handful of stores, its offset would swamp the ranking, so the folds are put on one scale.
        """
        return self.uplift if (self.campaign.units or np.inf) <= _FEW_UNITS else self._by_fold

    @cached_property
    def _by_fold(self) -> Floats:
        calibrated = self.fits[0].key == "auto"
        return np.array([fit.score if calibrated else self._calibrate(i, fit) for i, fit in enumerate(self.fits, 1)])

    @cached_property
    def uplift(self) -> Floats:
        """With the folds on one scale, which orders the customers better. Lists are made from these."""
        return self._by_fold if self.half_holdout else np.array([align_folds(row, self.fold) for row in self._by_fold])

    @cached_property
    def instability(self) -> float | None:
        return None if self.half_holdout else float(np.mean([fit.instability for fit in self.fits]))

    @cached_property
    def purchases(self) -> Floats:
        """For each offer, the outcome expected with it, above the chance of buying. Fitted when first asked for."""
        if self.beside:
            return self.beside.purchases
        _, trainings = encode_campaign(self.campaign, self.seed)
        return np.array([held_out_purchases(self.campaign.trial, training, self.fold) for training in trainings])

    @cached_property
    def mean_purchases(self) -> Floats:
        return np.asarray(self.purchases.mean(axis=2))

    def measuring(self, name: str) -> Campaign:
        """The campaign, with another of its outcomes in place of its own."""
        if name not in self._measuring:
            self._measuring[name] = with_outcome(self.campaign, name)
        return self._measuring[name]

    def of_outcome(self, name: str) -> "OfferPredictions":
        """What `auto` expects the offers to add to another outcome, on the same folds. Fitted when first asked for."""
        if self.beside:
            return self.beside.of_outcome(name)
        if name not in self._others:
            campaign = self.measuring(name)
            [fits] = held_out_fits(campaign, self.fold, ["auto"], self.seed, quiet)
            self._others[name] = replace(self, campaign=campaign, fits=fits)
        return self._others[name]

    @cached_property
    def resplits(self) -> list[list[HeldOut]]:
        """For each of some other splits into folds, every offer's model cross-fitted again."""
        trainings, found, key = encode_campaign(self.campaign, self.seed)[1], [], self.fits[0].key
        assignment, sign = self.campaign.assignment, self.campaign.sign ** (key == "response")
        for split in range(1, SPLITS):
            fold = assign_folds(assignment.arm, self.campaign.y, assignment.unit, FOLDS, self.seed + split * 2**31)
            [fits] = cross_fit(trainings, fold, [key], quiet)
            found.append([replace(fit, score=align_folds(fit.score * sign, fold)) for fit in fits])
        return found

    def _calibrate(self, offer: int, fit: HeldOut) -> Floats:
        """A standard learner overstates differences, and a response score is no uplift at all.

        Each is put on the line from score to uplift that the other folds show: the best linear predictor of
        Chernozhukov, Demirer, Duflo and Fernández-Val (2018).
        """
        score, uplift = self._centred(fit), np.empty(len(self.fold))
        for k in range(int(self.fold.max()) + 1):
            own = self.fold == k
            level, slope = self.line(offer, ~own)
            uplift[own] = level + slope * score[own]
        return uplift

    def line(self, offer: int, rows: Bools | slice = slice(None)) -> tuple[float, float]:
        """The uplift that these rows show at the average score, and its rise with the score. Offers count from 1."""
        assignment, fit = self.campaign.assignment, self.fits[offer - 1]
        arm = ((assignment.arm == offer) - assignment.propensity(offer)) * assignment.pair(offer)
        terms, surprise = np.column_stack([arm, arm * self._centred(fit)]), self.campaign.y - fit.expected
        level, slope = np.linalg.lstsq(terms[rows], surprise[rows])[0]
        return float(level), max(float(slope), 1e-9)

    def _centred(self, fit: HeldOut) -> Floats:
        return np.asarray(fit.score - (np.bincount(self.fold, fit.score) / np.bincount(self.fold))[self.fold])
