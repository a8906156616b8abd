"""This browser's work, and what a page says when the part that it needs is missing."""

from contextlib import suppress
from typing import NoReturn

import streamlit as st

from upliftcore.data.campaign import Campaign
from upliftcore.decision.recommendation import Decision
from upliftcore.errors import InputError
from upliftcore.evaluation.comparison import Comparison
from upliftcore.report.words import sentences
from upliftcore.ui import controls, text
from upliftcore.ui.session.dataset import Dataset
from upliftcore.ui.session.jobs import Job
from upliftcore.ui.session.server import browser_token
from upliftcore.ui.session.store import STORE, Workspace


def workspace() -> Workspace:
    return STORE.open(browser_token())


def missing(sentence: str, page: str, link: str) -> NoReturn:
    text.alert("info", sentence)
    st.page_link(page, label=link, icon=":material/arrow_forward:")
    st.stop()


def next_page(page: str, label: str) -> None:
    st.page_link(page, label=f"Next: {label}", icon=":material/arrow_forward:")


def require_dataset() -> Dataset:
    dataset = workspace().dataset
    if dataset is None:
        missing("This page needs a file. Upload one, or run the demo.", "pages/data.py", "Go to Data")
    return dataset


def campaign_if_any() -> Campaign | None:
    dataset = workspace().dataset
    with suppress(InputError):
        return dataset.campaign() if dataset else None
    return None


def comparison_if_any() -> Comparison | None:
    dataset = workspace().dataset
    with suppress(InputError):
        return dataset.comparison() if dataset else None
    return None


def require_campaign() -> Dataset:
    dataset = require_dataset()
    if campaign_if_any() is None:
        with suppress(InputError):
            if dataset.lacks_treatment():
                missing(
                    "This page needs a control group, and this file shows none.",
                    "pages/gains.py",
                    "Go to Gains and lift",
                )
        missing(
            "The file is not ready: the Data page has a question or a problem to settle.", "pages/data.py", "Go to Data"
        )
    return dataset


def watch_models(dataset: Dataset, place: str = "top") -> Job[Comparison] | None:
    """Show how the fit is going."""
    job = dataset.job(dataset.models_task())
    controls.watch(job, lambda key: f"Fitting: {sentences.model_name(key)}", place)
    return job


def require_comparison() -> tuple[Dataset, Comparison]:
    dataset = require_campaign()
    with st.container():  # always there, so that what follows keeps its place when the fit ends
        job = watch_models(dataset)
    comparison = comparison_if_any()
    if comparison is None and job is not None and job.running:
        st.stop()
    if comparison is None:
        missing(
            "This page needs fitted models. Confirm the features on the Data page to fit them.",
            "pages/data.py",
            "Go to Data",
        )
    return dataset, comparison


def require_chosen(dataset: Dataset) -> Comparison:
    """The comparison, led by the model that was chosen. The page waits here until that one is fitted."""
    try:
        return dataset.chosen_comparison()
    except InputError:
        if not (job := dataset.job(dataset.models_task())) or not job.running:
            name = sentences.model_name(str(dataset.settings.use_model))
            missing(
                f"You chose {name}, which is not fitted. Fit it, or choose another.", "pages/models.py", "Go to Models"
            )
        st.stop()


def decision_if_any(dataset: Dataset) -> Decision | None:
    """None until the costs are given. With several offers, the page waits here while they are fitted."""
    require_chosen(dataset)
    for task in dataset.offers_tasks() if dataset.settings.all_offers else ():
        job = dataset.started(task)
        controls.watch(job, lambda _: "Fitting a model for each offer")
        if job.result is None:
            if not job.running and st.button("Fit the offers again"):
                dataset.start(task)
                st.rerun()
            st.stop()
    if dataset.missing_costs():
        return None
    decision = dataset.decision()
    if decision.ledger.depends_on_purchases:
        with st.spinner("Working out who would use the coupon…"):
            _ = decision.comparison.predictions.purchases
    if decision.economics.prices:
        with st.spinner("Working out whom the offer puts off…"):
            _ = decision.ledger.priced
    return decision


def caveats(comparison: Comparison) -> None:
    for note in sentences.caveats(comparison.campaign, comparison):
        text.alert("info", note)
