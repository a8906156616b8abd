"""What a list says of each customer. The words are in lists that users keep, so they never change."""

OWN_COLUMNS = ("uplift", "expected_profit", "decile", "offer", "send", "holdout", "status", "chance")
STATUSES = (
    "send",
    "explore",
    "held back",
    "not chosen",
    "repeated ID",
    "blank ID",
    "no comparison",
    "outside audience",
    "do not contact",
)
"""Those after "not chosen" are exclusions. Where several apply, the last is given."""
SEND, EXPLORE, HELD_BACK, NOT_CHOSEN, REPEATED, BLANK_ID, NO_COMPARISON, OUTSIDE, BLOCKED = range(len(STATUSES))
EXCLUSIONS = STATUSES[NOT_CHOSEN + 1 :]
