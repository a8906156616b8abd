"""Saved work in plain words."""

import math
from dataclasses import fields

from upliftcore.analysis.settings import Settings
from upliftcore.data.exports.inputs.layout import ROLE_COLUMNS
from upliftcore.lists.policy import Policy
from upliftcore.reading.wording import counted, dated, joined, listed, quoted
from upliftcore.report.units import money, percent
from upliftcore.report.words.answers import given_answers
from upliftcore.report.words.money_sentences import assumptions
from upliftcore.report.words.sentences import model_name, offer_name

_NOBODY = {
    "no send pays": "no send was expected to pay",
    "caps": "the caps allowed too few sends to measure",
    "fixed cost": "no list was expected to cover the fixed cost",
    "measured loss": "its list clearly lost money in the test. Other costs do not lift that: analyse the test again",
}
_IN_CONTROLS = ("vouched", *ROLE_COLUMNS, *(name for names in ROLE_COLUMNS.values() for name in names))
# How each choice is said, given its value. One that is not here is shown by its name in the settings file.
_CHOICES: dict[str, str | dict[object, str]] = {
    "sheet": "the sheet is {}",
    "separator": "columns are separated by {}",
    "encoding": "the encoding is {}",
    "days": "orders count for {} days",
    "zone": "times are in the zone {}",
    "leave_out": "orders marked {} are left out",
    "ids": {"exact": "IDs such as 007 and 7 differ", "loose": "IDs such as 007 and 7 are the same"},
    "duplicates": {"drop": "repeated order rows count once", "keep": "repeated order rows all count"},
    "amount_per": {"line": "the amount is that of each row", "order": "the amount is that of the whole order"},
    "resends": {"first": "only a customer's first send counts", "each": "each send counts"},
    "offer": "the offer is {}",
    "customer_id": "the customer ID is {}",
    "money": {True: "the outcome is money", False: "the outcome is a count"},
    "where": "the audience is where {}",
    "features": "the only features are {}",
    "include": "{} may be targeted on, in spite of a warning",
    "unused": "nobody is targeted on {}",
    "scores": "the scores to judge are {}",
    "other_outcomes": "the other outcomes are {}",
    "intended_share": "the share meant to get the offer is {}",
}


def model(policy: Policy) -> list[str]:
    """When and on what it was trained, what it promised, and what a change of costs has done to that."""
    scorer, origin = policy.scorer, policy.origin
    about = f'A saved model of the effect of {joined([offer_name(one) for one in policy.offers])} on "{scorer.outcome}"'
    about += f" by {model_name(scorer.learner)}" * (scorer.learner != "auto")
    if origin is None:
        unknown = "It was saved by an earlier Upliftcore, which did not record when or on what it was trained"
        return [f"{about}.", f"{unknown}, or what it promised.", *_changes(policy)]
    day = dated(origin.trained_on)
    trained = f'{about}, trained on {day} on {counted(origin.customers, "customer")} in "{origin.file}".'
    then = "At the costs that it was saved with" if policy.tested_terms else "At these costs"
    if origin.why_nobody:
        return [trained, f"{then}, it advised sending to nobody: {_NOBODY[origin.why_nobody]}.", *_changes(policy)]
    profit = money(policy.economics.currency).both(origin.profit)
    promise = f"{then}, it promised a profit of {profit} from sending to {percent(origin.share)} of {origin.base:,}."
    return [trained, promise, *_changes(policy)]


def _changes(policy: Policy) -> list[str]:
    if not policy.tested_terms:
        return []
    if policy.cut_off == math.inf:
        return ["At the new costs it sends to nobody."]
    lines = ["The list now follows the new costs and caps."]
    if policy.origin is None:
        lines += ["Its deciles are still those at the saved costs, and it cannot tell if a list covers the fixed cost."]
    if [one.coupon_cost for one in policy.terms] != [one.coupon_cost for one in policy.tested_terms]:
        lines += ["It takes customers to react as they did to the coupon that was tested."]
    return lines


def costs(policy: Policy) -> str:
    """The terms in force."""
    only = f' Only "{policy.only}" is sent.' if policy.only else ""
    return "; ".join(assumptions(policy.offers, policy.terms, policy.scorer.outcome_kind)) + f".{only}"


def choices(settings: Settings) -> str | None:
    """What the settings say of the file beyond `given_answers`, so that nothing is applied unseen."""
    shown = {*_IN_CONTROLS, *(one.keyword for one in given_answers(settings))}
    if offer_name(str(settings.roles.offer)) == "the offer":
        shown.add("offer")
    said = [
        _choice(one.name, value)
        for part in (settings.reading, settings.exports, settings.roles, settings.columns, settings.design)
        for one in fields(part)
        if one.name not in shown and (value := getattr(part, one.name)) not in ((), getattr(type(part)(), one.name))
    ]
    return f"They say that {'; '.join(said)}." if said else None


def _choice(name: str, value: object) -> str:
    wording = _CHOICES.get(name, f"{quoted(name)} is {{}}")
    if isinstance(wording, dict):
        return wording[value]
    if isinstance(value, tuple):
        return wording.format(listed(value))
    return wording.format((quoted(value) if value else "absent") if isinstance(value, str) else value)


def unvouched(columns: list[str], fix: str) -> str | None:
    """`fix` says how to use them after all."""
    if not columns:
        return None
    it = "it is" if len(columns) == 1 else "they are"
    return f"The settings do not say that {listed(columns)} came before the send, so {it} left out. {fix}"
