"""One effect, as a function of the features."""

from dataclasses import replace

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.atoms import EXPECTED, Dictionary
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.rounds import fit_effect
from upliftcore.models.auto.target import RLearnerTarget
from upliftcore.models.outcome.bins import BinnedFeature
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.outcome.surface import BinLookup, Surface

_FAINT = 0.1


def with_expected(outcome: OutcomeFit) -> OutcomeFit:
    """With the expected outcome as one more column."""
    return replace(outcome, columns={**outcome.columns, EXPECTED: BinnedFeature.cut(EXPECTED, outcome.out_of_fold)})


def _expected_column(outcome: OutcomeFit) -> tuple[BinnedFeature, Floats]:
    """The expected outcome's column as shapes follow it, and the scale of an effect in each of its bins."""
    column = outcome.columns[EXPECTED]
    effect_scale = column.fill_blank(outcome.model.effect_scale(column.value)[None])[0]
    # The highest predictions are the least sure, so neither the scale nor the column's own shapes follow them far.
    highest = np.quantile(np.abs(effect_scale[column.bins]), 0.995)
    return replace(column, value=column.score), effect_scale.clip(-highest, highest) / (highest or 1)


def fit_contrast(contrast: Contrast, outcome: OutcomeFit) -> Surface:
    """The posterior mean of the effect. `outcome` comes from `with_expected`."""
    arm, surprise = contrast.arm, contrast.surprise
    # A customer who was all but sure of their arm tells nothing of the effect, and dividing by `arm` would magnify any
    # fault in the outcome model. They count, faintly, for the average.
    telling = np.abs(arm) > _FAINT * np.abs(contrast.usual)
    telling |= not telling.any()
    counted = arm * telling * contrast.recency
    average = float(counted @ surprise / (counted @ arm))
    target = np.where(telling, surprise / arm - average, 0)
    unit = float(np.sqrt(np.average(target**2, weights=arm**2)))
    if unit == 0 or not contrast.unusual or len(outcome.columns) == 1:
        return Surface((), average)

    expected, effect_scale = _expected_column(outcome)
    columns = {**outcome.columns, EXPECTED: expected}
    regression = RLearnerTarget.of(contrast, columns, target / unit)
    effect_scale /= np.sqrt(regression.weight @ effect_scale[expected.bins] ** 2) or 1
    dictionary = Dictionary.of(
        columns, BinLookup(EXPECTED, effect_scale), average / unit, regression.relevance(columns), outcome.relevance
    )
    effect = fit_effect(regression, dictionary, np.random.default_rng(contrast.seed)).times(unit)

    # Clipping and weighting may move the mean, so it is put back where the untouched outcomes have it.
    shift = np.average(target - effect.fitted(columns, len(arm)), weights=arm**2 * contrast.recency)
    return replace(effect, constant=float(effect.constant + shift + average))
