"""A list's results, kept as one more wave of the test."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import polars as pl

from upliftcore.data.assignment import Design
from upliftcore.data.campaign import Campaign
from upliftcore.data.trial import Roles
from upliftcore.errors import InputError
from upliftcore.metrics.estimate import Estimate
from upliftcore.models.waves.pooling import known_campaign, pool, roles_of
from upliftcore.reading.wording import quoted


@dataclass(frozen=True, eq=False)
class Wave:
    """Plain data, with no need of the list or the model that it came from."""

    name: str
    frame: pl.DataFrame = field(repr=False)
    """A row per customer. The arm and the outcome come first, with the names and labels of the first test."""
    customer_id: str | None
    chances: dict[str, str]
    """For each offer, the column of each customer's chance of it."""
    sent: int
    promised: Estimate
    earned: Estimate
    verdict: str
    other_outcomes: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        """Its rows here and in the pooled table, with room for their scores."""
        return 2 * int(self.frame.estimated_size()) + 300 * self.frame.height

    def campaign(self, roles: Roles, features: list[str]) -> Campaign:
        """The wave on its own, with those of the features that it has."""
        arms = self.frame.get_column(roles.treatment or "", default=pl.Series(dtype=pl.String))
        if roles.outcome not in self.frame.columns or roles.control not in arms:
            raise InputError(
                f"{quoted(self.name)} was recorded with another treatment, control group or outcome. "
                "Change them back, or remove its results on the Results page."
            )
        offer = roles.offer if roles.offer in self.chances else None
        own = replace(roles, customer_id=self.customer_id or "", offer=offer, all_customers=True)
        known = [name for name in features if name in self.frame]
        return known_campaign(self.frame, self.name, own, known, Design(propensity=self.chances), self.other_outcomes)


def with_waves(first: Campaign, waves: tuple[Wave, ...]) -> Campaign:
    """A test and the waves since. One that was not randomised gives way to them."""
    for earlier, wave in combinations(waves, 2):
        if wave.frame[:, :2].equals(earlier.frame[:, :2]):
            raise InputError(
                f"This list is already among the tests, as {quoted(earlier.name)}. It can count only once."
            )
    later = [wave.campaign(roles_of(first), first.features) for wave in waves]
    return pool([first, *later] if first.assignment.randomised else later)
