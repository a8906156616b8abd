"""Several offers fitted together, so that each learns from the others' customers.

Each offer's effect is a loading times one common effect, plus what is its own. The common effect is learnt from
everyone, with their offer's loading as a dose. The differences are learnt from contrasts that are uncorrelated with
that dose, so what they find is not the common fit's noise. The more they find, the more weight goes to fitting each
offer alone.
"""

from collections.abc import Sequence

import numpy as np

from upliftcore.arrays import Floats
from upliftcore.models.auto.contrast import Contrast
from upliftcore.models.auto.effect import fit_contrast
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.outcome.surface import Surface
from upliftcore.models.training import Training

RETURNS = 0.7
"""Before the data are seen, an effect is taken to grow as this power of the discount."""
LOADING_SPREAD = 0.5
"""How far a loading may stray from that, as a share of it. Neighbouring depths stray together."""
ODDS_AGAINST = 20
NEGLIGIBLE_WEIGHT = 0.05
MOST_SHARED = 2_000_000
"""Offers times customers, which is what sharing costs. So large a test can afford to fit each offer alone."""


class _Offers:
    """Arrays have a row per offer and a column per customer."""

    def __init__(self, trainings: Sequence[Training], expected: Floats) -> None:
        odds = np.array([one.propensity / (1 - one.propensity) for one in trainings])
        self.training, self.expected = trainings[0], expected
        self.got = np.array([one.t & one.allowed for one in trainings])
        self.chance = odds / (1 + odds.sum(axis=0))
        self.arms = self.got - self.chance
        self.depths = [one.depth for one in trainings]

    def contrast(self, doses: Floats, explained: Floats | float = 0) -> Contrast:
        """With each offer as a dose, and the control group as none."""
        mean = doses @ self.chance
        variance = (doses**2 @ self.chance - mean**2).clip(0)
        return Contrast.of_dose(self.training, self.expected + explained, doses @ self.got, mean, variance)

    def loadings(self, common: Floats) -> Floats:
        """The posterior mean of each offer's multiple of the common effect."""
        terms, surprise = self.arms * common, self.training.y - self.expected
        weighted = terms * self.training.recency / (surprise.var() or 1)
        gram, xty, (usual, closeness) = weighted @ terms.T, weighted @ surprise, self._prior()
        information = usual @ gram @ usual or 1
        size = max((usual @ xty) ** 2 / information, 1) / information
        prior = size * np.outer(usual, usual) * (1 + LOADING_SPREAD**2 * closeness)
        found = prior @ np.linalg.solve(gram @ prior + np.eye(len(usual)), xty)
        return np.asarray(found if found.any() else usual)

    def _prior(self) -> tuple[Floats, Floats]:
        """The loadings that are expected, and how their departures are correlated."""
        count = len(self.depths)
        if not all(depth and depth > 0 for depth in self.depths):
            return np.ones(count), np.eye(count)
        logs = np.log(np.array(self.depths, dtype=float))
        return np.exp(RETURNS * (logs - logs.mean())), np.exp(-np.abs(logs - logs[:, None]))

    def differences(self, loadings: Floats) -> Floats:
        """Doses, one set to a row, that are uncorrelated with the loadings and with each other."""
        root = np.linalg.cholesky(self.arms @ self.arms.T / self.arms.shape[1]).T
        axes = np.linalg.qr(np.column_stack([root @ loadings, np.eye(len(root))]))[0]
        return np.asarray(np.linalg.solve(root, axes[:, 1:]).T)


def fit_offers(trainings: Sequence[Training], outcome: OutcomeFit) -> list[Surface]:
    """Each offer's effect."""
    expected, columns = outcome.out_of_fold, outcome.columns
    if len(trainings) == 1 or len(trainings) * len(expected) > MOST_SHARED:
        return [_fit_alone(one, outcome, expected) for one in trainings]
    offers = _Offers(trainings, expected)
    shared, share = _fit_shared(offers, outcome)
    if share > 1 - NEGLIGIBLE_WEIGHT:
        return shared
    # `expected` averages over all arms. One offer and the control group lie off it, by what the offers do.
    effects = np.array([effect.fitted(columns, len(expected)) for effect in shared])
    control = expected - (offers.chance * effects).sum(axis=0)
    pairs = zip(trainings, effects, strict=True)
    alone = [_fit_alone(one, outcome, control + one.propensity * effect) for one, effect in pairs]
    share *= share > NEGLIGIBLE_WEIGHT
    return [Surface.blend(columns, [share, 1 - share], both) for both in zip(shared, alone, strict=True)]


def _fit_alone(training: Training, outcome: OutcomeFit, expected: Floats) -> Surface:
    own, part = outcome.of_offer(training)
    return fit_contrast(Contrast.of(own, expected[training.allowed]), part)


def _credit(evidence: Floats) -> Floats:
    """The weight of differences that may well be nil. A search finds a little in pure noise, so the odds start low."""
    chance = 1 / (1 + ODDS_AGAINST * np.exp(-evidence / 2))
    return np.where(chance > 3 * NEGLIGIBLE_WEIGHT, chance, 0)


def _fit_shared(offers: _Offers, outcome: OutcomeFit) -> tuple[list[Surface], float]:
    """Each offer's effect as the common one plus the differences, and the weight that this account deserves."""
    columns, rows = outcome.columns, len(offers.expected)
    doses = offers.loadings(np.ones(rows))
    together = offers.contrast(doses / np.abs(doses).max())
    common = fit_contrast(together, outcome)
    level = common.fitted(columns, rows)
    loadings = offers.loadings(level)

    differences, surfaces, evidence = offers.differences(loadings), [], []
    for doses in differences:
        contrast = offers.contrast(doses, loadings @ offers.arms * level)
        surfaces.append(fit_contrast(contrast, outcome))
        evidence.append(contrast.evidence(surfaces[-1].fitted(columns, rows)))
    weights = np.vstack([loadings, differences * _credit(np.array(evidence))[:, None]])
    alike, unlike = together.evidence(level), sum(evidence)
    effects = [Surface.blend(columns, row, [common, *surfaces]) for row in weights.T]
    return effects, alike**2 / (alike**2 + unlike**2 or 1)
