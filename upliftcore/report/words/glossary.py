"""The jargon, explained once, for tooltips and captions."""

UPLIFT = "What the offer adds: the outcome of customers who got it, minus that of similar customers who did not."
AVOIDED = (
    "What the offer prevents: the outcome of customers who did not get it, minus that of similar customers who did. "
    "Below zero is harm."
)
RANGE = "The small figures are 95% ranges."
QINI = "How much more the model's ranking finds than random picking, over all list sizes. 0 is no better than random."
AUUC = "The same idea as the Qini area, measured on the uplift curve."
STANDING = "Each model is compared with the leader on the same customers. Tied means that the gap could be chance."
PEHE = "The typical error in one customer's predicted uplift (root mean square). Known only for simulated data."
SE = "Standard error: the uplift is within about two of these of the truth, 19 times in 20."
DECILE = "Tenths of the customers, from those the model would send to first (1) to last (10)."
PLAIN = "The treated mean minus the control mean, as a pivot table would give it."
PLAIN_AVOIDED = "The control mean minus the treated mean, as a pivot table would give it. Below zero is harm."
NOISE = (
    "Uplift here is measured after taking out what each customer's history predicts. It aims at the same number as a "
    "plain difference, with less noise, so the two differ a little by chance."
)
HONEST = "Each customer was picked by a model that never saw their outcome, so the profit does not flatter."
BREAK_EVEN = "The uplift at which a send just pays for itself: its cost divided by the margin."
VERDICT = (
    "Pays or loses only if the whole 95% range says so. Sleeping dogs are put off by the offer; a question mark "
    "means that this could be chance."
)
PREDICTED = "The uplift that the model predicted for these customers."
TRUE_UPLIFT = "Known only for simulated data."
WHAT_IF = (
    "A what-if changes what the coupon costs you. It does not say how customers would react to a different coupon: "
    "only a new test can."
)
QINI_CURVE = "The extra outcome that the test itself gained among the top x%, where only some got the offer."
UPLIFT_CURVE = "The extra outcome if all of the top x% got the offer."
GAIN = "The share of all responders who are on the list."
LIFT = "How many times more responders the list holds than a random list of the same size."
KS = "The share of responders on the list, minus the share of non-responders. 0 is random, and 1 is perfect."
REACH_ONLY = (
    "This list reaches the people likeliest to respond. Whether a call changes what they do takes a test with a "
    "control group."
)
TYPES = {
    "Persuadables": "Do better because of the offer. Worth sending to where that covers the cost.",
    "Sure things": "Do well either way, so the offer is mostly a giveaway.",
    "Lost causes": "Do little either way, so the offer is mostly wasted.",
    "Sleeping dogs": "Do worse with the offer. Leave them be.",
}


def uplift(lower_is_better: bool) -> str:
    """What the figure under `Units.heading` is."""
    return AVOIDED if lower_is_better else UPLIFT


OUTCOME_TABLES = {
    "Side effects": "What the list does to the other outcomes, measured as its profit is.",
    "Offers and outcomes": "Each offer against the control group, before any targeting or noise reduction.",
}
OUTCOME_COST = (
    "What you lose by one more, such as the future profit from a subscriber. It comes off the profit, and those whom "
    "the offer puts off move down the list."
)
