"""How much do I get from the top x%?"""

import streamlit as st

from upliftcore.report.charts import models as charts
from upliftcore.report.words import glossary, sentences
from upliftcore.ui import controls, state, text
from upliftcore.ui.panels import money

dataset, comparison = state.require_comparison()
if not comparison.campaign.features and not comparison.campaign.score_columns:
    state.caveats(comparison)
    state.missing("Curves need features to rank customers by, and none is chosen.", "pages/data.py", "Go to Data")
units, headline = dataset.units(), st.container()

share, model = st.columns([2, 1])
with share:
    top = controls.top_share("Share targeted (%)", dataset)
with model:
    names = {key: sentences.model_name(key) for key in comparison.models}
    banded = controls.select(
        "Model",
        dataset.view("banded", comparison.primary),
        names,
        help="The one in the sentence above, drawn with its 95% band.",
    )

with headline:
    text.answer(sentences.top_share(comparison, top, units, banded))
    if not comparison.targeting_helps:
        text.alert(
            "info",
            "Targeting is not shown to help, so gaps between these curves and the random line may be noise.",
        )
    state.caveats(comparison)

text.heading("Uplift curve")
text.caption(
    glossary.UPLIFT_CURVE, "The further a model rises above the dotted line, the better. Click a name to hide it."
)
text.chart(charts.curves(comparison, "uplift", units, top, banded), "uplift")

text.heading("Qini curve")
text.caption(glossary.QINI_CURVE)
text.chart(charts.curves(comparison, "qini", units, top, banded), "qini")

money.noise_switch(dataset)
state.next_page("pages/break_even.py", "whom it pays to send to")
