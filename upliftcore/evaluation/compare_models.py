"""Cross-fitting a campaign's models into a Comparison."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data.campaign import Campaign, usable_offers
from upliftcore.data.checks.balance import ALPHA, draws_of
from upliftcore.data.checks.checklist import names, one_row_each
from upliftcore.data.checks.ties import tie_by_mean
from upliftcore.data.design.noticing import leaning_question
from upliftcore.errors import InputError
from upliftcore.evaluation.comparison import Comparison, ModelScores
from upliftcore.evaluation.predictions import OfferPredictions, held_out_fits
from upliftcore.models.crossfit import FOLDS, align_folds, most_training_rows
from upliftcore.models.fitting import check_seed
from upliftcore.models.folds import assign_folds
from upliftcore.models.learners import DEFAULT_MODELS, LEARNERS, USABLE_MODELS
from upliftcore.models.propensity import with_offers
from upliftcore.models.workers import Progress, quiet
from upliftcore.parallel import hand_back_memory


def compare_models(
    campaign: Campaign,
    models: Iterable[str] = DEFAULT_MODELS,
    seed: int = 0,
    *,
    holdout: bool = False,
    noise_reduction: bool = True,
    progress: Progress = quiet,
) -> Comparison:
    """Cross-fit the models and judge them. The first one listed drives the verdict and the recommendation.

    With `holdout`, models are trained on one half of the customers and judged on the other.
    """
    comparison = deque(growing_comparison(campaign, models, seed, holdout, progress), maxlen=1)[0]
    return comparison if noise_reduction else comparison.plain


def compare_offers(
    campaign: Campaign,
    seed: int = 0,
    *,
    models: Iterable[str] = ("auto",),
    holdout: bool = False,
    noise_reduction: bool = True,
    progress: Progress = quiet,
) -> Comparison:
    """Cross-fit the models for every offer in the campaign's file, against the shared control group."""
    offers = usable_offers(campaign.trial)
    if len(offers) < 2:
        raise InputError("Choosing among offers needs at least two offers beside the control group.")
    every = with_offers(campaign, offers)
    return compare_models(every, models, seed, holdout=holdout, noise_reduction=noise_reduction, progress=progress)


def one_offer(comparison: Comparison, offer: str) -> Comparison:
    """The same analysis of one offer against the control group, for what is explained one offer at a time."""
    campaign = with_offers(comparison.campaign, (offer,))
    how = {"holdout": comparison.holdout, "noise_reduction": comparison.noise_reduction}
    return compare_models(campaign, [(comparison.named or comparison).primary], comparison.seed, progress=quiet, **how)


def growing_comparison(
    campaign: Campaign, models: Iterable[str], seed: int, holdout: bool, progress: Progress
) -> Iterator[Comparison]:
    """Yields the comparison so far each time that a model is ready."""
    keys = list(dict.fromkeys(names(models)))
    if not keys:
        raise InputError(f"Choose at least one model from: {', '.join(LEARNERS)}.")
    check_seed(seed)
    fold = assign_folds(campaign.assignment.arm, campaign.y, campaign.assignment.unit, 2 if holdout else FOLDS, seed)
    judged: Ints | slice = np.flatnonzero(fold) if holdout else slice(None)
    if len(np.unique(fold[:100_000])) < 2:
        raise InputError("There are too few different customers to split into folds. Check the customer ID column.")
    most = most_training_rows(len(campaign.features), len(campaign.offers))
    sampled = most if np.count_nonzero(fold != 0) > most else None

    own = {f"{name} (file)" if name in LEARNERS else name: name for name in campaign.score_columns}
    from_file = {key: ModelScores(partial(campaign.numbers, name), judged, False, None) for key, name in own.items()}
    predictions, fitted = None, {}
    for fits in held_out_fits(campaign, fold, keys, seed, progress):
        # Likely churners come first, as a response model would have them.
        fits = [replace(one, score=one.score * campaign.sign) if one.key == "response" else one for one in fits]
        one = fits[0]
        score = partial(np.asarray, one.score) if holdout else partial(align_folds, one.score, fold)
        instability, kept = None if holdout else one.instability, fits if one.key in USABLE_MODELS else []
        fitted[one.key] = ModelScores(score, judged, one.key != "response", instability, kept)
        if predictions is None:
            predictions = OfferPredictions(campaign, fits, fold, seed, holdout)
            _check_prediction(campaign, predictions.expected)
        yield Comparison(predictions, fitted | from_file, judged, sampled)
    hand_back_memory()


def _check_prediction(campaign: Campaign, expected: Floats) -> None:
    """The outcome model can see a difference between the arms that no single column shows."""
    if not campaign.assignment.randomised or not campaign.features:
        return
    for offer in range(1, len(campaign.offers) + 1):
        pair, predicted = campaign.assignment.of_pair(offer), expected[campaign.assignment.pair(offer)]
        rows = one_row_each(len(predicted), pair.unit, 1_000_000)
        # Cross-fitted, so it has up to twice the variance.
        if tie_by_mean(predicted[rows], draws_of(pair, rows), inflation=2).p < ALPHA / 10:
            raise leaning_question(campaign)
