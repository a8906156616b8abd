"""What picking the winner does to the profit shown: `python -m benchmarks.choosing [tests per scenario]`."""

import sys
from dataclasses import replace

import numpy as np

import upliftcore as uc
from upliftcore.models.learners import USABLE_MODELS

CUSTOMERS = 2000
COSTS = {"flat": 3.0, "coupon": 5.0}


def error(decision: uc.Recommendation) -> tuple[float, bool]:
    """The profit shown less the list's true profit, per customer, and whether the range holds the truth."""
    uplift, terms, shown = decision.comparison.campaign.true_uplift, decision.economics, decision.profit
    assert uplift is not None
    truth = float(np.mean((terms.margin * uplift - terms.coupon_cost) * decision.send))
    return shown.value - truth, shown.lower <= truth <= shown.upper


def ways(world: str, seed: int) -> dict[str, tuple[float, bool]]:
    """On one simulated test."""
    comparison = uc.compare_models(uc.load_campaign(uc.simulate(world, CUSTOMERS, seed)), USABLE_MODELS)
    allowed = [uc.recommend(comparison.choose(key), uc.Economics(0.3, COSTS[world])) for key in USABLE_MODELS]
    bare = [replace(one, comparison=replace(one.comparison, named=None)) for one in allowed]
    leader = USABLE_MODELS.index(comparison.leaderboard["model"][0])
    return {
        "auto": error(allowed[0]),
        "the leaderboard's winner, with no allowance": error(bare[leader]),
        "the leaderboard's winner": error(allowed[leader]),
        "the most profit, with no allowance": error(max(bare, key=lambda one: one.profit.value)),
        "the most profit": error(max(allowed, key=lambda one: one.profit.value)),
    }


if __name__ == "__main__":
    tests = int(sys.argv[1]) if sys.argv[1:] else 40
    for world in COSTS:
        found = [ways(world, seed) for seed in range(101, 101 + tests)]
        for way in found[0]:
            errors, held = np.array([one[way] for one in found]).T
            bias = f"{errors.mean():+.3f} ± {errors.std(ddof=1) / np.sqrt(tests):.3f}"
            print(f"{world}, {way}: too high by {bias} a customer; {held.sum():.0f} of {tests} held", flush=True)
