"""The month after a simulated test."""

import polars as pl

from upliftcore.data.simulation import SCENARIOS, simulate
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy
from upliftcore.lists.send_list import send_list

_NEVER = 1e-12
ONE_OFFER = tuple(name for name in SCENARIOS if name != "two_offers")


def simulate_send(
    policy: Policy, scenario: str, n: int, options: ListOptions
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """New customers of a scenario with one offer, drawn with the options' seed: the list, results and customers."""
    without, with_offer = (simulate(scenario, n, options.seed, treated_share=share) for share in (_NEVER, 1 - _NEVER))
    ids = pl.Series("customer_id", [f"{options.seed}-{number}" for number in range(1, n + 1)])
    customers = without.drop("treated", "outcome").insert_column(0, ids)
    made = send_list(policy, customers, options).frame
    outcome = with_offer["outcome"].zip_with(made["send"] == 1, without["outcome"])
    return made, pl.DataFrame([ids, outcome.alias(policy.scorer.outcome)]), customers
