"""One model, trained on the whole campaign, for scoring other customers."""

from dataclasses import dataclass, replace

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.data.assignment import Design
from upliftcore.data.campaign import Campaign
from upliftcore.data.design.chances import assign
from upliftcore.errors import InputError
from upliftcore.models.crossfit import in_batches, training_part
from upliftcore.models.features.encoding import Encoder
from upliftcore.models.learners import Predictor, load_learner
from upliftcore.models.outcome.model import OutcomeModel, fit_outcome
from upliftcore.models.training import Training
from upliftcore.models.workers import single_threaded_blas
from upliftcore.parallel import cores
from upliftcore.reading import ReadOptions, Source, read_table


@dataclass(frozen=True)
class UpliftModel:
    encoder: Encoder
    outcome: OutcomeModel
    predictor: Predictor

    def predict(self, customers: Source, options: ReadOptions | None = None) -> Floats:
        """The uplift of each row of a polars frame or a file. Columns are matched by name."""
        table = read_table(customers, options or ReadOptions(), kinds=self.encoder.kinds)
        x = self.encoder.encode_table(table)
        with single_threaded_blas():
            return in_batches(lambda part: self.predictor(part, self.outcome.predict(part)), x, np.arange(len(x)))


def check_seed(seed: int) -> int:
    if not 0 <= seed < 2**31:
        raise InputError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed}.")
    return seed


def encode_campaign(campaign: Campaign, seed: int, encoder: Encoder | None = None) -> tuple[Encoder, list[Training]]:
    """What to learn each offer's uplift from. All hold every customer, and say which of them may be learnt from."""
    frame, assignment = campaign.frame(), campaign.assignment
    encoder = encoder or Encoder.learn(frame)
    x = encoder.encode(frame) if campaign.features else np.empty((campaign.customers, 0), dtype=np.float32)
    waves = campaign.trial.waves
    weight = np.array(waves.recency)[waves.number[assignment.covered]] if waves and min(waves.recency) < 1 else None
    others = [one for name, one in campaign.other_outcomes.items() if not campaign.others[name].lower_is_better]
    steps = np.array(others, dtype=np.float32).T if others else None
    depths = campaign.trial.depths(campaign.offers)
    trainings = [
        Training(
            x,
            encoder.levels,
            campaign.y,
            assignment.arm == offer,
            assignment.propensity(offer),
            assignment.unit,
            check_seed(seed),
            cores(),
            assignment.pair(offer),
            weight,
            steps,
            depths[offer - 1] if depths else None,
        )
        for offer in range(1, len(assignment.chance))
    ]
    return encoder, trainings


def whole_campaign(campaign: Campaign, seed: int) -> tuple[Encoder, list[Training]]:
    """The rows that each offer's final model is trained on."""
    if not campaign.features:
        raise InputError("A model needs at least one feature, and this campaign has none. Tick a column.")
    if campaign.trial.waves and len(campaign.offers) > 1:
        encoder, trainings = _encode_pairs(campaign, seed)
    else:
        encoder, trainings = encode_campaign(campaign, seed)
    return encoder, training_part(trainings, np.ones(len(trainings[0].y), dtype=bool))


def _encode_pairs(campaign: Campaign, seed: int) -> tuple[Encoder, list[Training]]:
    """On a list, a customer has a chance of only one offer. That compares no two, but says much about the one."""
    trial, trainings = campaign.trial, []
    everyone = replace(campaign, assignment=assign(trial, campaign.offers, Design(unit=campaign.design.unit)))
    encoder, whole = encode_campaign(everyone, seed, Encoder.learn(campaign.frame()))
    for offer, training in zip(campaign.offers, whole, strict=True):
        pair, propensity = assign(trial, (offer,), campaign.design), np.zeros(len(trial.rows))
        propensity[pair.covered] = pair.propensity(1)
        propensity = propensity[everyone.assignment.covered]
        trainings.append(replace(training, propensity=propensity, eligible=training.allowed & (propensity > 0)))
    return encoder, trainings


def fit_model(campaign: Campaign, model: str = "auto", seed: int = 0) -> UpliftModel:
    """Train one model on the whole campaign, to predict the uplift of other customers."""
    fit = load_learner(model)
    encoder, trainings = whole_campaign(campaign, seed)
    with single_threaded_blas():
        outcome = fit_outcome(trainings[0])
        predictor = fit(trainings, outcome)[0]
    if model == "response" and campaign.sign < 0:
        return UpliftModel(encoder, outcome.model, lambda _, expected: -expected)
    return UpliftModel(encoder, outcome.model, predictor)
