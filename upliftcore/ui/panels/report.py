"""The analyst's own words on a report."""

import streamlit as st

from upliftcore.ui import controls
from upliftcore.ui.session.shelf import Upload


def title_and_note(upload: Upload, usual_title: str) -> None:
    """They are kept with the file, and so in a saved project."""
    with st.expander("Give the report a title and a note", type="compact"):
        controls.bind(st.text_input, "Title", upload.setting(lambda s: s.title), placeholder=usual_title)
        hint = "Your own words, shown under the answer on page one"
        controls.bind(st.text_area, "Note", upload.setting(lambda s: s.note), placeholder=hint)
