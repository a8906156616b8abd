"""Each page's answer in plain words. All of it is plain text, to be escaped by whoever shows it."""

from collections.abc import Sequence

from upliftcore.data.campaign import Campaign
from upliftcore.data.responses import Responses
from upliftcore.data.trial import Trial
from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.planning.plan import Plan
from upliftcore.decision.segment_value import SegmentValue
from upliftcore.evaluation.comparison import Comparison
from upliftcore.explain.reliance import ranking_columns
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.gains import Gains
from upliftcore.models.learners import LEARNERS
from upliftcore.reading import label_key
from upliftcore.reading.wording import counted, joined, listed
from upliftcore.report.units import RATIO, Unit, Units, money, percent, percent_estimate, percent_range
from upliftcore.report.words.design_sentences import how_it_was_run, learnt_from, no_fair_comparison, set_aside

_BARE_LABELS = {"0", "1", "treated", "treatment", "test"}


def model_name(key: str) -> str:
    """A learner's name, or a score column's own."""
    return LEARNERS[key].name if key in LEARNERS else key


def offer_name(offer: str, among: Sequence[str] = ()) -> str:
    """A label such as "Yes", or "No" under "holdout", names nothing unless there are other offers to tell it from."""
    return "the offer" if len(among) < 2 and label_key(offer) in _BARE_LABELS else f'"{offer}"'


def capital(text: str) -> str:
    """Only the first letter changes."""
    return text[0].upper() + text[1:]


def reading(trial: Trial) -> list[str]:
    """What was read, skipped and converted."""
    return [*trial.table.notes, *dropped(trial)]


def dropped(trial: Trial) -> list[str]:
    """The rows that were left out or filled in."""
    reasons = (
        (trial.outside, f"left out, since the audience is those where {trial.audience}"),
        (trial.blank_arms, f'left out for having nothing in "{trial.treatment}"'),
        (len(trial.blank_outcomes), f'left out for having nothing in "{trial.outcome}"'),
        (trial.filled_outcomes, f'with nothing in "{trial.outcome}" counted as zero'),
    )
    return [f"{counted(count, 'row')} {what}." for count, what in reasons if count]


def no_outcome(responses: Responses) -> list[str]:
    """The rows of a response file that were left out."""
    count = int(responses.audience.mask(responses.table).sum()) - len(responses.rows)
    return [f'{count:,} left out for having nothing in "{responses.outcome}".'] if count else []


def means(campaign: Campaign, units: Units) -> str:
    """The control group's, then the offer's."""
    places = units.uplift.places(campaign.effect.se)
    return " → ".join(units.uplift.bare(mean, places) for mean in campaign.means)


def arms(campaign: Campaign) -> str:
    """Who is compared with whom."""
    others = [offer for offer in campaign.trial.offers if offer != campaign.offer]
    aside = len(campaign.trial.rows) - campaign.customers - sum(len(one.rows) for one in campaign.set_aside)
    return (
        f'Comparing {campaign.treated:,} customers with "{campaign.offer}" in "{campaign.treatment}" against '
        f'{campaign.customers - campaign.treated:,} with "{campaign.control}".'
    ) + (f" The {aside:,} with {listed(others)} are not part of this comparison." if others else "")


def roles(campaign: Campaign) -> list[str]:
    """The test, its arms and its columns."""
    left_out = [f'Left out "{name}". {why}' for name, why in campaign.left_out.items() if name not in campaign.others]
    return [
        how_it_was_run(campaign),
        arms(campaign),
        f"Features, taken as known before the send: {listed(campaign.features, most=30) or 'none'}.",
        *[f"Other outcomes, from after the send: {listed(list(campaign.others), most=30)}."] * bool(campaign.others),
        *left_out,
    ]


def effect(campaign: Campaign, units: Units) -> str:
    """What the offer that is studied did overall."""
    if unfair := no_fair_comparison(campaign):
        return unfair
    return overall_change(campaign.effect, offer_name(campaign.offer, campaign.trial.offers), units)


def overall_change(uplift: Estimate, offer: str, units: Units) -> str:
    """What an offer did to the outcome as it stands in the file. A positive `uplift` is good."""
    change = uplift.times(-1 if units.lower_is_better else 1)
    if not change.clear:
        return (
            f'Too close to call: {offer} changed "{units.outcome}" by {units.uplift.show(change)}{units.each} '
            f"(95% range {units.uplift.range(change)}), which could be chance."
        )
    size, verb = (change, "raised") if change.value > 0 else (change.times(-1), "lowered")
    harm = f" That is harm, if {'lower' if units.lower_is_better else 'higher'} is better." if uplift.value < 0 else ""
    return (
        f'{capital(offer)} {verb} "{units.outcome}" by {units.uplift.show(size)}{units.each} '
        f"(95% range {units.uplift.range(size)}).{harm}"
    )


def verdict(comparison: Comparison, units: Units, share: float = 0.3, overall: Estimate | None = None) -> str:
    """`overall` is the effect on everyone, if it has been given already as something else measures it."""
    if unfair := no_fair_comparison(comparison.campaign):
        return unfair
    if not comparison.campaign.features and not comparison.targeting_helps:
        return "There is nothing to target on, since no column is a feature. The choice is everyone or nobody."
    opening = {
        "helps": "Targeting helps",
        "might help": "Targeting might help, but this test is too noisy to be sure",
        "no sign": "There is no sign that targeting helps",
    }[comparison.verdict]
    top, unit = comparison.rankings[comparison.primary].uplift_at_k(share), units.uplift
    columns = [] if comparison.verdict == "no sign" else ranking_columns(comparison)
    rests_on = f" This rests mainly on {listed(columns)}." if columns else ""
    if not top.known:
        return f"{opening}.{rests_on}"
    (verb, size), offer = _doing(top, units), offer_name(comparison.campaign.offer, comparison.campaign.trial.offers)
    return (
        f"{opening}: among the {percent(share)} of customers that the model ranks highest, {offer} {verb} "
        f'{unit.show(size)}{units.each} in "{units.outcome}" (95% range {unit.range(size)}), '
        f"{_beside(top, overall or comparison.effect, unit, units, 'everyone')}{rests_on}"
    )


def top_share(comparison: Comparison, share: float, units: Units, model: str | None = None) -> str:
    """What a model's top customers give, in all and each. By default it is the first model's."""
    model, customers = model or comparison.primary, share * comparison.campaign.customers
    top = comparison.rankings[model].uplift_at_k(share)
    if not top.known:
        return f"The top {percent(share)} has no treated or no control customers, so its uplift cannot be estimated."
    verb, size = _doing(top, units)
    total = size.times(customers)
    return (
        f"Sending to the top {percent(share)} by {model_name(model)} ({counted(customers, 'customer')}) {verb} "
        f'{units.total.show(total)} in "{units.outcome}" (95% range {units.total.range(total)}), or '
        f"{units.uplift.show(size)}{units.each}, "
        f"{_beside(top, comparison.effect.times(customers), units.total, units, 'as many picked at random')}"
    )


def _doing(uplift: Estimate, units: Units) -> tuple[str, Estimate]:
    """The verb for an uplift, and its size in that verb's direction."""
    harm = uplift.value < 0
    return (("adds", "loses"), ("avoids", "adds"))[units.lower_is_better][harm], uplift.times(-1 if harm else 1)


def _beside(first: Estimate, second: Estimate, unit: Unit, units: Units, who: str) -> str:
    """Ends a sentence on one uplift with another."""
    verb, size = _doing(second, units)
    if (first.value < 0) == (second.value < 0):
        return f"against {unit.show(size)} for {who}." + " That is harm." * (first.upper < 0)
    harm = ", which is harm" * (second.upper < 0)
    return f"while for {who} it {verb} {unit.show(size)}{harm}."


def caveats(campaign: Campaign, comparison: Comparison | None = None) -> list[str]:
    """What every result of this analysis rests on."""
    notes = [*filter(None, [no_fair_comparison(campaign), learnt_from(campaign)]), *set_aside(campaign)]
    if not campaign.assignment.randomised:
        notes.append(
            f"This was not a coin flip. Results are adjusted for {listed(list(campaign.assignment.columns))}, and rest "
            "on those columns covering everything that decided who got the offer."
        )
    if campaign.trial.audience:
        notes.append(f"Every figure is for the audience alone: those where {campaign.trial.audience}.")
    if campaign.trial.audience_follows_arm:
        notes[-1] += (
            " It takes a different share of each arm. If that is because of something recorded after the send, "
            "these results are wrong: change the audience."
        )
    if comparison is not None and comparison.sampled_rows:
        notes.append(
            f"Each model was trained on a random {comparison.sampled_rows:,} rows, then judged on all the rest."
        )
    if comparison is not None and comparison.holdout:
        notes.append("Models were trained on one half of the customers and judged on the other half.")
    return notes


def drivers(names: list[str], comparison: Comparison) -> str:
    """The columns that the uplift depends on."""
    offer = offer_name(comparison.campaign.offer, comparison.campaign.trial.offers)
    if names:
        return f"How much {offer} works depends on {listed(names)}."
    if comparison.targeting_helps:
        rests_on = f", and rests mainly on {listed(columns)}" if (columns := ranking_columns(comparison)) else ""
        return f"Targeting helps{rests_on}. But taken alone, no column stands out from the noise."
    return "There are no segments to report: no group of customers clearly responds differently."


def rules_kept(value: SegmentValue) -> str:
    """What to send to which segments, and how that compares with the model's list."""
    if value.sends is None:
        return "These simple rules separate the customers whom the offer moves most."
    takers: dict[str, list[str]] = {}
    for letter, offers in value.sends.items():
        for offer, share in offers.items():
            takers.setdefault(offer, []).append(letter if share == 1 else f"{percent(share)} of {letter}")
    if not takers:
        return "At the current costs and caps, none of these segments is worth sending to."
    parts = (f"{offer_name(offer, value.offers)} to {joined(who)}" for offer, who in takers.items())
    sending = f"Sending {', and '.join(parts)}"
    if any(sum(offers.values()) < 1 - 1e-9 for offers in value.sends.values() if offers):
        sending += ", which is as far as the caps allow,"
    if value.kept is None:
        return f"{sending} looks best, but the model's own profit is too close to call for a comparison."
    return (
        f"{sending} keeps {percent(value.kept.value, 0)} of the model's profit (95% range {percent_range(value.kept)})."
    )


def capacity(gains: Gains, share: float, outcome: str) -> str:
    """How many responders the top `share` holds."""
    gain = gains.gain_at(share)
    return (
        f"If we can call {counted(share * gains.customers, 'person', 'people')} ({percent(share)}), we reach "
        f'{gain.value * gains.responders:,.0f} of the {gains.responders:,} with "{outcome}" ({percent(gain.value)}): '
        f"{gain.value / share:.1f} times as many as at random."
    )


def ks_peak(gains: Gains) -> str:
    """How well a score parts responders from the rest, and where."""
    ks = gains.ks()
    if gains.runs_backwards:
        return f"This score runs backwards: its lowest values respond most (KS −{RATIO.show(gains.reversed.ks())})."
    if not ks.beyond_chance:
        return "This score does not separate responders from the rest by more than chance."
    reading = "as a good model's does" if ks.decile <= 4 else "later than the first four, where a good model peaks"
    share = ("just over " if round(10 * ks.share, 2) <= ks.decile - 1 else "") + percent(ks.share, 1)
    return f"KS peaks at {RATIO.both(ks)} after {share} of customers, in decile {ks.decile}, {reading}."


def against_baseline(gap: Estimate, baseline: str) -> str:
    """One score's lead over another."""
    size = f"{percent_estimate(gap)} of all responders (95% range {percent_range(gap)})"
    if not gap.clear:
        return f'Against "{baseline}" it is too close to call: the difference is {size}.'
    return f'This list {"beats" if gap.value > 0 else "trails"} "{baseline}": the difference is {size}.'


def plan(test: Plan, unit: Unit) -> str:
    """The size of the next test."""
    size = f"{counted(test.customers, 'customer')}, holding out {test.held_out:,}"
    if test.unit_size > 1:
        size = f"{test.units:,} groups (about {test.customers:,} customers), holding out {test.units_held_out:,} groups"
    change = unit.exact(abs(test.uplift))
    return f"Test on {size}, to detect a change of {change} with a chance of {percent(test.power)}."


def holdout_cost(test: Plan, economics: Economics) -> str:
    """What a planned test's control group gives up."""
    unit, lost = money(economics.currency), test.profit_given_up(economics)
    terms = (
        f"If the uplift is that size, with {unit.exact(economics.margin)} profit on each unit and "
        f"{unit.exact(economics.coupon_cost)} a send"
    )
    amount = unit.bare(abs(lost), unit.places(lost))
    return (
        f"{terms}, the holdout gives up about {amount} of profit."
        if lost >= 0
        else f"{terms}, the offer does not pay, and the holdout saves about {amount}."
    )
