"""What customers do once they have the offer, which is what a coupon paid on use costs."""

from dataclasses import dataclass, replace

import numpy as np

from upliftcore.arrays import Floats, Ints
from upliftcore.data.guessing import sample_rows
from upliftcore.data.trial import Trial
from upliftcore.models.crossfit import in_batches, most_training_rows
from upliftcore.models.outcome.model import OutcomeModel, fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import thread_pool


@dataclass(frozen=True)
class PurchaseModel:
    """The outcome and the chance of buying, each learnt from those who got the offer."""

    outcome: OutcomeModel
    chance: OutcomeModel

    def predict(self, x: Floats, expected: Floats, uplift: Floats, credited: Floats) -> Floats:
        return np.array([in_batches(model.predict, x, np.arange(len(x))) for model in (self.outcome, self.chance)])


@dataclass(frozen=True)
class PurchaseRate:
    """The same, as format 1 models have it: read off a line from the outcome that the uplift model implies."""

    treated_share: float
    outcomes: tuple[float, ...]
    rates: tuple[float, ...]

    def predict(self, x: Floats, expected: Floats, uplift: Floats, credited: Floats) -> Floats:
        """`credited` is the uplift that the list goes by, which may be the average in place of the model's own."""
        outcome = expected - self.treated_share * uplift + credited
        return np.array([outcome, np.interp(outcome, self.outcomes, self.rates)])


def fit_purchases(trial: Trial, training: Training, rows: Ints) -> PurchaseModel:
    """From those of `rows` who got the offer."""
    rows = rows[(training.t & training.allowed)[rows]]
    treated = training.take(rows[sample_rows(len(rows), most_training_rows(training.x.shape[1]) // 2)])
    chance = fit_outcome(replace(treated, y=trial.bought(treated.y).astype(float))).model
    return PurchaseModel(chance if trial.kind == "yes/no" else fit_outcome(treated).model, chance)


def held_out_purchases(trial: Trial, training: Training, fold: Ints) -> Floats:
    """`PurchaseModel.predict` for every customer, from the other folds."""
    predicted, training = np.empty((2, len(fold))), replace(training, workers=1)

    def fit_without(k: int) -> None:
        model, rows = fit_purchases(trial, training, np.flatnonzero(fold != k)), np.flatnonzero(fold == k)
        predicted[:, rows] = [in_batches(one.predict, training.x, rows) for one in (model.outcome, model.chance)]

    with thread_pool() as pool:
        list(pool.map(fit_without, np.unique(fold)))
    return predicted
