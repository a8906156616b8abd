"""Does targeting beat random, and which model?"""

from dataclasses import replace

import streamlit as st

from upliftcore.models.learners import LEARNERS
from upliftcore.report import tables
from upliftcore.report.charts import models as charts
from upliftcore.report.words import glossary, sentences
from upliftcore.ui import controls, state, text
from upliftcore.ui.panels import models as model_panel
from upliftcore.ui.panels import money

dataset, comparison = state.require_comparison()
units = dataset.units()

text.answer(sentences.verdict(comparison, units, controls.shown_share(dataset).get()))
state.caveats(comparison)
if not comparison.campaign.features and not comparison.campaign.score_columns:
    state.next_page("pages/break_even.py", "whether it pays to send to everyone")
    st.stop()
text.chart(charts.leaderboard(comparison, units), "leaderboard")
text.caption(
    "The verdict tests Auto, which is named in advance: the winner of a contest always looks better than it is."
)

text.heading("Leaderboard")
top = controls.top_share("Top share to compare (%)", dataset, width=360)
controls.folded_table(tables.leaderboard(comparison, top, units), dataset.view("whole leaderboard", False))
text.caption(glossary.RANGE, glossary.STANDING, "Every customer is scored by a model that never saw their outcome.")
model_panel.choice(dataset, comparison)

if comparison.campaign.features:
    with (section := st.expander("Are the predictions the right size?", key="calibration open", on_change="rerun")):
        if section.open:
            names = {key: sentences.model_name(key) for key, model in comparison.models.items() if model.is_uplift}
            shown = controls.select("Model", dataset.view("calibration", comparison.primary), names, width=360)
            text.chart(charts.calibration(comparison, shown, units), "calibration")
            text.caption(
                "Calibration: each point is a tenth of the customers. Points near the dotted line mean that the "
                "model's numbers can be taken at face value."
            )

with st.expander("What each model is"):
    for learner in LEARNERS.values():
        st.markdown(f"**{learner.name}.** {learner.description}")

with st.expander("Fitting options"):
    draft = dataset.view("fitting", dataset.settings.fitting)
    models = draft.part(lambda it: it.models)
    rivals = replace(models, set=lambda keys: models.set(("auto", *keys)))
    others = [key for key in LEARNERS if key != "auto"]
    controls.several("Models to compare with Auto", rivals, others, format_func=sentences.model_name)
    help = "Train on one half and judge on the other. Simpler to explain, but noisier than judging everyone."
    controls.bind(st.checkbox, "Half-and-half holdout", draft.part(lambda it: it.half_holdout), help=help)
    controls.number("Seed", draft.part(lambda it: it.seed), 0, max_value=2**31 - 2, width=200)
    if st.button("Fit again"):  # not a callback, which would also run if another tab had changed the features
        dataset.fit(draft.get())
        st.session_state["fitted again"] = True
        st.rerun()
    with st.container():
        job = state.watch_models(dataset, "beside its button") if st.session_state.get("fitted again") else None
        if job and not job.running:
            del st.session_state["fitted again"]
            text.say(None if job.error or job.cancelled else "Fitted. The results above are up to date.")
    money.noise_switch(dataset)

state.next_page("pages/curves.py", "how much the top customers give")
