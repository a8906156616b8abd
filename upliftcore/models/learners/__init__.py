"""The learners on offer. Each is a module that is imported only when used.

It has `fit(training, outcome) -> Predictor` for one offer or, if it learns from all offers at once, `fit_offers`.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module

from upliftcore.arrays import Floats
from upliftcore.errors import InputError
from upliftcore.models.outcome.boosting import lightgbm
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training

Predictor = Callable[[Floats, Floats], Floats]
"""From encoded features, and the outcome model's prediction for them, to scores."""
Fit = Callable[[Sequence[Training], OutcomeFit], Sequence[Predictor]]
"""Gives a predictor for each offer."""


@dataclass(frozen=True)
class Learner:
    module: str
    name: str
    description: str


LEARNERS = {
    "auto": Learner(
        "auto", "Auto", "Averages many simple explanations of the uplift, weighted by the evidence for each."
    ),
    "s": Learner(
        "s_learner", "Solo model (S)", "One model of the outcome, asked about each customer with and without the offer."
    ),
    "t": Learner(
        "t_learner", "Two models (T)", "One model for those who got the offer, minus one for those who did not."
    ),
    "transformed_outcome": Learner(
        "transformed_outcome",
        "Transformed outcome",
        "One model of an outcome that is rescaled so that its average is the uplift.",
    ),
    "dr": Learner(
        "dr_learner", "Doubly robust (DR)", "Takes out what history predicts, then models the uplift in the rest."
    ),
    "x": Learner(
        "x_learner", "X-learner", "Estimates each customer's missing outcome from the other arm, then models the gaps."
    ),
    "causal_forest": Learner(
        "causal_forest", "Causal forest", "Many trees, each splitting customers where their uplift differs. Slow."
    ),
    "response": Learner(
        "response", "Response model", "Ranks by the outcome itself and ignores the offer. Uplift should beat it."
    ),
}
DEFAULT_MODELS = ("auto", "s", "t", "transformed_outcome", "dr", "response")
USABLE_MODELS = ("auto", "s", "t", "transformed_outcome", "dr", "x")
"""Those that can be saved, and so can be chosen for the decision."""
_importing = threading.Lock()  # these libraries import in circles, which two threads at once can leave half done


def require_usable(key: str) -> None:
    """Refuse a model that cannot make a list."""
    if key not in USABLE_MODELS:
        raise InputError(f'The model "{key}" cannot be used for a list. Choose from: {", ".join(USABLE_MODELS)}.')


def load_learner(key: str) -> Fit:
    if key not in LEARNERS:
        raise InputError(f'There is no model "{key}". Choose from: {", ".join(LEARNERS)}.')
    # EconML's dependencies keep the traceback of a failed import, and with it all that the calling thread was holding.
    with _importing, ThreadPoolExecutor(1) as apart:
        lightgbm()
        module = apart.submit(import_module, f"{__name__}.{LEARNERS[key].module}").result()

    def one_by_one(trainings: Sequence[Training], outcome: OutcomeFit) -> list[Predictor]:
        return [module.fit(*outcome.of_offer(one)) for one in trainings]

    return getattr(module, "fit_offers", one_by_one)
