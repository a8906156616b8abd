"""Signs that a column was recorded after the send (see "Features" in docs/methods.md)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from upliftcore.arrays import Bools, Floats, Ints
from upliftcore.data.checks.binning import as_bins, as_numbers, explained, gap_z
from upliftcore.data.checks.containing import includes_outcome
from upliftcore.data.design.names import is_a_response
from upliftcore.data.guessing import PREDATES, guess_lower_is_better, named_after_send, words

_CHANCE = 1e-5  # per column and sign, so that even a wide table rarely has a false suspect
_MOVED = 4.26  # standard errors, for that chance
_DETERMINES = 0.8  # share of variance, for an arm or a yes/no
_REPEATS = 0.99  # rank correlation with an amount; past spend can be a strong predictor and still be innocent
_STRAY = 0.02  # "only" tolerates a few dirty cells: this many for each that a fair share would give


@dataclass(frozen=True)
class Suspicion:
    """Why a column starts out as no feature."""

    reason: str
    after_send: bool


@dataclass(frozen=True)
class LeakScreen:
    """Looks at one column at a time, beside a sample's outcomes and arms."""

    y: Floats
    """Negated if lower is better."""
    arm: Ints | None

    def suspect(self, title: str, column: pl.Series) -> Suspicion | None:
        """Why a column should not be a feature unless the analyst says so."""
        values = as_numbers(column)
        bins = as_bins(values, self._shares, ordered=column.dtype != pl.String)
        if why := self._after_send(title, column, values, bins):
            return Suspicion(why, after_send=True)
        return Suspicion(why, after_send=False) if (why := self._tied_to_arm(values, bins)) else None

    def _after_send(self, title: str, column: pl.Series, values: Floats, bins: Ints) -> str | None:
        if explained(bins, self._bought.astype(float)) > _DETERMINES or self._repeats_amount(column, values):
            return "It all but gives away the outcome."
        filled = np.nan_to_num(values, nan=0.0)
        leaving = self.y.max() <= 0 or self._bought.mean() > 0.5  # churn, or retention: either side may leave a trace
        if _set_only_outside(filled, ~self._bought) or (leaving and _set_only_outside(filled, self._bought, unset=0)):
            return "It is filled in only for customers with one outcome, so it probably came with that outcome."
        control = self._arms[0] if self._arms else None
        amounts = column.dtype.is_numeric() and self._amount_ranks is not None
        if amounts and includes_outcome(values, self.as_in_file, control):
            return "It seems to include the outcome, as a total does if it is worked out after the campaign."
        if control is not None and self._on_the_way_to_buying(title, filled, control):
            return "Every buyer has it, so it is probably a step on the way to buying, or part of the outcome."
        if is_a_response(title) and any(self._gap(filled, offer) > _MOVED for offer in self._arms[1:]):
            return "It is higher with an offer, and its name says that it came after the send."
        # Opt-outs who were kept from the offer would make a harm lower with it. That is for the check against the arm.
        harm = is_a_response(title) and guess_lower_is_better(title) and not named_after_send(title)
        if harm and min((self._gap(filled, offer) for offer in self._offers), default=-np.inf) > -2.58:
            return "Its name says that it may have come after the send."
        return "Its name says that it came after the send." if named_after_send(title) else None

    def _gap(self, filled: Floats, offer: Bools) -> float:
        """One of several offers against the control group. It need not be the offer that is studied."""
        pair = offer | self._arms[0]
        return gap_z(filled[pair], offer[pair])

    def _tied_to_arm(self, values: Floats, bins: Ints) -> str | None:
        """Such a column may have come after the send, or have decided who got the offer."""
        if any(explained(bins, arm.astype(float)) > _DETERMINES for arm in self._arms):
            return "It all but gives away who got the offer."
        filled = np.nan_to_num(values, nan=0.0)
        if self._arms and any(_set_only_outside(filled, group) for group in (self._arms[0], ~self._arms[0])):
            return "It is filled in for only one arm."
        return None

    @cached_property
    def as_in_file(self) -> Floats:
        """The outcome with its sign restored."""
        return -self.y if self.y.max() <= 0 else self.y

    @cached_property
    def _bought(self) -> Bools:
        return np.asarray(self.y != 0)

    @cached_property
    def _arms(self) -> list[Bools]:
        """Control first. With two arms the second says nothing new."""
        if self.arm is None:
            return []
        count = int(self.arm.max()) + 1
        return [self.arm == arm for arm in range(1 if count == 2 else count)]

    @property
    def _offers(self) -> list[Bools]:
        return self._arms[1:] or [~control for control in self._arms]

    @cached_property
    def _shares(self) -> Floats:
        """Cuts that include the places where a column that sorted buyers, or an arm, from the rest would switch."""
        rates = np.array([group.mean() for group in (self._bought, *self._arms[:1])])
        return np.concatenate([np.arange(1, 16) / 16, rates, 1 - rates])

    @cached_property
    def _amount_ranks(self) -> Floats | None:
        ranks = pl.Series(self.y[:5000]).rank()
        return ranks.to_numpy() if ranks.n_unique() > 2 else None

    def _repeats_amount(self, column: pl.Series, values: Floats) -> bool:
        if self._amount_ranks is None or column.dtype == pl.String:
            return False
        ranks = pl.Series(np.nan_to_num(values[:5000])).rank().to_numpy()
        return bool(ranks.std() > 0 and abs(np.corrcoef(ranks, self._amount_ranks)[0, 1]) > _REPEATS)

    def _on_the_way_to_buying(self, title: str, filled: Floats, control: Bools) -> bool:
        """Every buyer has it, too surely for chance. Less will do if the offer moved it too."""
        among_buyers = filled[self._bought]
        if len(among_buyers) == 0:
            return False
        marked = filled == among_buyers[0] if among_buyers.min() == among_buyers.max() else filled != 0
        if not marked[self._bought].all():
            return False
        chance = float(marked.mean()) ** len(among_buyers)
        if abs(gap_z(marked.astype(float), control)) > 2.58:
            return chance < 1e-3
        return chance < _CHANCE and not words(title) & PREDATES


def _set_only_outside(filled: Floats, group: Bools, unset: float | None = None) -> bool:
    """Whether a group has one value throughout, and the others depart from it too often for chance."""
    from scipy.special import bdtr

    inside = int(np.count_nonzero(group))
    if inside in (0, len(group)):
        return False
    departs = filled != (np.median(filled[np.flatnonzero(group)[:101]]) if unset is None else unset)
    total, stray = int(np.count_nonzero(departs)), int(np.count_nonzero(departs & group))
    share = inside / len(group)
    if total == 0 or stray / inside > _STRAY * (total - stray) / (len(group) - inside):
        return False
    return bool(bdtr(stray, total, share) < _CHANCE)
