"""Response models: a cross-fitted LightGBM classifier, and the file's own scores, judged by gains."""

from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data.campaign import feature_frame
from upliftcore.data.guessing import sample_rows
from upliftcore.data.responses import Responses
from upliftcore.errors import InputError
from upliftcore.metrics.gains import Gains
from upliftcore.models.crossfit import FEWEST_TO_FIT, FOLDS, align_folds, in_batches, most_training_rows
from upliftcore.models.features.drift import Profile, count_features, profile_features, shifted_features
from upliftcore.models.features.encoding import Encoder
from upliftcore.models.features.screening import Shortlist
from upliftcore.models.fitting import check_seed
from upliftcore.models.folds import assign_folds
from upliftcore.models.outcome.bins import cut_columns
from upliftcore.models.outcome.boosting import BINNING_ROWS, REPEATABLE, lightgbm
from upliftcore.models.workers import Progress, quiet, thread_pool
from upliftcore.reading import Kind, Table

FITTED = "LightGBM response model"
_TREES = 150
_SETTINGS = {"objective": "binary", "learning_rate": 0.06, "min_data_in_leaf": 20, "lambda_l2": 10}


@dataclass(frozen=True)
class _Classifier:
    features: Shortlist
    booster: Any

    def predict(self, x: Floats, rows: Ints) -> Floats:
        return in_batches(lambda part: self.booster.predict(self.features(part), num_threads=1), x, rows)


@dataclass(frozen=True)
class ResponseModel:
    encoder: Encoder
    classifier: _Classifier
    profiles: tuple[Profile, ...]

    def predict_encoded(self, x: Floats) -> Floats:
        return self.classifier.predict(x, np.arange(len(x)))


@dataclass(frozen=True, eq=False)
class ResponseComparison:
    responses: Responses = field(repr=False)
    gains: dict[str, Gains] = field(repr=False)
    """By the name of the score: the fitted model first, if there is one."""
    model: ResponseModel | None = field(repr=False)
    """Trained on every row, for scoring a new file."""

    def kinds(self, score: str) -> dict[str, Kind]:
        """The columns that a new file needs, to be ranked by this score."""
        return self.model.encoder.kinds if self.model and score == FITTED else {score: "number"}

    def runs_backwards(self, score: str) -> bool:
        """Whether this score of the file's own would list the least likely first."""
        return score != FITTED and self.gains[score].runs_backwards

    def check_direction(self, score: str) -> None:
        """Refuse to make a list of the least likely."""
        if self.runs_backwards(score):
            fix = "Take it out of `reverse`" if score in self.responses.reverse else "Name it in `reverse`"
            raise InputError(f'"{score}" runs backwards, so a list by it would hold the least likely. {fix}.')

    def score(self, table: Table, score: str) -> tuple[Floats, list[str]]:
        """A new file's scores, and its columns that have shifted."""
        if self.model is None or score != FITTED:
            return self.responses.score(table, score, np.arange(table.frame.height)), []
        x, profiles = self.model.encoder.encode_table(table), self.model.profiles
        return self.model.predict_encoded(x), shifted_features(profiles, count_features(profiles, x))


def compare_responses(
    responses: Responses, seed: int = 0, *, fit: bool | None = None, progress: Progress = quiet
) -> ResponseComparison:
    """Judge the file's score columns. A model is fitted if `fit` says so or, by default, if there are none."""
    scores, model = (
        {name: responses.score(responses.table, name, responses.rows) for name in responses.score_columns},
        None,
    )
    if fit or not scores:
        held_out, model = _cross_fit(responses, check_seed(seed), progress)
        scores = {FITTED: held_out} | scores
    gains = {name: Gains(responses.y, score, unit=responses.person) for name, score in scores.items()}
    return ResponseComparison(responses, gains, model)


def _cross_fit(responses: Responses, seed: int, progress: Progress) -> tuple[Floats, ResponseModel]:
    y, library = responses.y, lightgbm()
    if not responses.features or len(y) < FEWEST_TO_FIT:
        raise InputError(
            f"Fitting a response model needs a feature and {FEWEST_TO_FIT} customers. Or name a score column."
        )
    frame = feature_frame(responses.table, responses.features, responses.rows)
    encoder = Encoder.learn(frame)
    x, fold = encoder.encode(frame), assign_folds(np.zeros(len(y), dtype=np.int8), y, responses.person, FOLDS, seed)
    held_out = np.empty(len(y))

    def fit_without(k: int) -> _Classifier:
        rows, others = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
        rows = rows[sample_rows(len(rows), most_training_rows(x.shape[1]))]
        leaves = int(np.clip(np.sqrt(min(y[rows].sum(), len(rows) - y[rows].sum())) / 5, 3, 31))  # as the data can bear
        settings = _SETTINGS | REPEATABLE | {"num_leaves": leaves, "subsample_for_bin": BINNING_ROWS, "seed": seed}
        known = x[rows]
        features = Shortlist.screen(cut_columns(known, encoder.levels), encoder.levels, [y[rows]])
        fitted = _Classifier(features, library.train(settings, library.Dataset(features(known), y[rows]), _TREES))
        if len(others):
            held_out[others] = fitted.predict(x, others)
        return fitted

    with thread_pool() as pool:
        tasks = [pool.submit(partial(fit_without, k)) for k in range(FOLDS + 1)]  # the last leaves no fold out
        while waiting := wait(tasks, timeout=0.2).not_done:
            progress(1 - len(waiting) / len(tasks), FITTED)
        classifiers = [task.result() for task in tasks]
    return align_folds(held_out, fold), ResponseModel(encoder, classifiers[-1], profile_features(encoder, x))
