"""Is my test usable, and did the campaign work?"""

import streamlit as st

from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.health import Check
from upliftcore.data.trial import NoTreatment
from upliftcore.errors import InputError, Question
from upliftcore.report import tables
from upliftcore.report.units import percent_estimate, percent_range
from upliftcore.report.words import design_sentences, glossary, sentences
from upliftcore.ui import confirmation, state, text
from upliftcore.ui.intake import audience, exports, questions, reading, roles, simulator, uploads
from upliftcore.ui.panels import outcomes
from upliftcore.ui.saved import settings as saved_settings
from upliftcore.ui.session.dataset import Dataset

NEEDS = (
    "One row per customer, those who did not buy included: who got the offer, what they did, and what you knew of them "
    "beforehand. CSV, Excel or Parquet."
)


def sources() -> None:
    with st.container(border=True):
        text.heading("Start from your own test")
        uploads.campaign_uploader("Campaign file")
        text.say(NEEDS)
        text.caption(exports.NEEDS, "A saved project, model or settings file goes here too.")
    simulator.show()


def result(dataset: Dataset, campaign: Campaign) -> None:
    units, lift, total = dataset.units(), campaign.relative_lift, campaign.total_effect
    run, several = design_sentences.how_it_was_run(campaign), len(campaign.trial.offers) > 1
    text.say(None if several else run)
    outcomes.headline(dataset, campaign)
    for note in campaign.notes:
        text.alert("warning", note)
    if campaign.unbalanced:
        return
    for note in sentences.caveats(campaign):
        text.alert("info", note)
    outcomes.every_offer(dataset, campaign)
    each = f"95% range {units.uplift.range(campaign.effect)}"
    whole = "Campaign total" if campaign.assignment.weight is None else "If everyone got it"
    text.say(f'The rest is about "{campaign.offer}": {run}' if several else None)
    with text.metric_row():
        text.metric("Without and with the offer", sentences.means(campaign, units), units.per)
        text.metric(units.heading(), units.uplift.show(campaign.effect), each, glossary.uplift(units.lower_is_better))
        help = "As a share of the outcome without the offer."
        text.metric("Relative lift", percent_estimate(lift), f"95% range {percent_range(lift)}", help)
        help = f"{units.extra}, over all those customers."
        text.metric(whole, units.total.show(total), f"95% range {units.total.range(total)}", help)
    later = "Later pages take out the noise that history explains, so their uplift is not quite the same."
    text.caption(sentences.arms(campaign), *sentences.dropped(campaign.trial), later if campaign.features else None)


def health(checks: list[Check]) -> None:
    if unhealthy := [check for check in checks if check.status != "healthy"]:
        text.table(tables.health(unhealthy))
    healthy = [check for check in checks if check.status == "healthy"]
    title = f"{len(healthy)} of {len(checks)}" if unhealthy else f"All {len(checks)}"
    with st.expander(f"{title} checks on this test are healthy", icon=":material/check_circle:", type="compact"):
        text.table(tables.health(healthy))


dataset = state.workspace().dataset
if dataset is None:
    st.title("Who should get the offer next time?", anchor=False)
    text.say(
        "Upliftcore reads the results of a randomised campaign, finds whom the offer really moved, and says what a "
        "targeted list is worth."
    )
    uploads.show_refusal("campaign")
    saved_settings.notice(state.workspace())
    sources()
    st.page_link("pages/gains.py", label="No control group? See gains and lift", icon=":material/arrow_forward:")
    st.stop()

with st.expander("Use another file", type="compact", key=f"another.{dataset.id}"):
    sources()
with st.container():
    uploads.offer_other_file()
    saved_settings.notice(state.workspace())
top, campaign, table, trial, asked = st.container(), None, None, None, None
with top:
    try:
        with st.spinner("Checking the file…"):
            table = dataset.test_table()
            trial = dataset.trial()
            campaign = dataset.settled_campaign()
        result(dataset, campaign)
        if dataset.waves:
            text.alert("info", "This page is about the first test. The others also use the months added on Results.")
    except InputError as error:
        asked = error.column if isinstance(error, Question) else None
        if isinstance(error, NoTreatment):
            text.answer("This file shows no control group, so it suits gains and lift.")
            st.page_link("pages/gains.py", label="Go to Gains and lift", icon=":material/arrow_forward:")
            text.caption("If it does say who got an offer, choose that column as the treatment below.")
        else:
            questions.settle(error, dataset)
with st.container():
    questions.answers(dataset)
    if campaign is not None:
        health(dataset.health())
exports.of_the_test(dataset)

if table is not None:
    text.heading("What the columns mean", "These start as guesses. Change any that is wrong.")
    roles.campaign_roles(dataset, table)
    audience.audience(dataset, table)

if trial is not None:
    text.heading("Which columns did you know before sending?")
    roles.trial_columns(dataset, trial, campaign, asked)
    if confirmation.confirmed("Confirm and compare models", dataset, disabled=campaign is None):
        dataset.fit()
        st.switch_page("pages/models.py")
    with st.expander("More about this test"):
        roles.more_roles(dataset, trial)

if table is not None:
    text.heading("What was read")
    if trial is None:
        roles.preview(table)
    reading.notes(sentences.reading(trial) if trial else table.notes)
reading.options(dataset, table.sheet if table else None)
