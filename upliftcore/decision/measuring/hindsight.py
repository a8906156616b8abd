"""How much of a chosen model's lead may be luck: the winner of a contest looks better than it is."""

import math

from upliftcore.models.learners import USABLE_MODELS


def luck_in(lead: float, se: float) -> float:
    """The part of its lead over the model named in advance that is not to be counted on.

    That is all of a lead within √(2 ln m) standard errors, which the best of m equal models seldom passes by chance,
    and less the further it is beyond them (the non-negative garrote).
    """
    if not lead > 0:
        return 0.0
    return lead if math.isnan(se) else min(lead, 2 * math.log(len(USABLE_MODELS)) * se**2 / lead)
