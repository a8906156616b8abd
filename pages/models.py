"""Does targeting beat random, and which model?"""

import streamlit as st

from upliftcore.models.learners import DEFAULT_MODELS, LEARNERS
from upliftcore.report import glossary, sentences, tables
from upliftcore.report.charts import models as charts
from upliftcore.ui import controls, money, state, text

dataset, comparison = state.require_comparison()
units = dataset.units()

text.answer(sentences.verdict(comparison, units))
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
text.table(tables.leaderboard(comparison, top, units))
text.caption(glossary.RANGE, glossary.STANDING, "Every customer is scored by a model that never saw their outcome.")

if comparison.campaign.features:
    text.heading("Are the predictions the right size?", "Calibration: each point is a tenth of the customers.")
    names = {key: sentences.model_name(key) for key, model in comparison.models.items() if model.is_uplift}
    shown = controls.select("Model", dataset, "calibration", names, comparison.primary, width=360)
    text.chart(charts.calibration(comparison, shown, units), "calibration")
    text.caption("Points near the dotted line mean that the model's numbers can be taken at face value.")

with st.expander("What each model is, and fitting options"):
    for learner in LEARNERS.values():
        st.markdown(f"**{learner.name}.** {learner.description}")
    others = [key for key in LEARNERS if key != "auto"]
    controls.several(
        "Models to compare with Auto",
        dataset,
        "fit.models",
        others,
        DEFAULT_MODELS[1:],
        format_func=sentences.model_name,
    )
    help = (
        "Train on one half and judge on the other. Simpler to explain, but noisier than the default, which "
        "judges everyone."
    )
    controls.bind(st.checkbox, "Half-and-half holdout", dataset, "fit.holdout", False, help=help)
    controls.number("Seed", dataset, "fit.seed", 0, 0, max_value=2**31 - 2, width=200)
    st.button("Fit again", on_click=dataset.fit)
    money.noise_switch(dataset)

state.next_page("pages/curves.py", "how much the top customers give")
