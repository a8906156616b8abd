"""The dashboard's navigation. Start it with `streamlit run app.py` or `upliftcore`."""

import streamlit as st

from upliftcore.ui import frame, server


def main() -> None:
    pages = {
        "Campaign": [
            st.Page("pages/data.py", title="1. Data", icon=":material/upload_file:", default=True),
            st.Page("pages/models.py", title="2. Models", icon=":material/leaderboard:"),
            st.Page("pages/curves.py", title="3. Curves", icon=":material/show_chart:"),
            st.Page("pages/break_even.py", title="4. Break-even", icon=":material/balance:"),
            st.Page("pages/segments.py", title="5. Segments", icon=":material/groups:"),
            st.Page("pages/send_list.py", title="6. Send list", icon=":material/send:"),
        ],
        "Tools": [
            st.Page("pages/gains.py", title="Gains and lift", icon=":material/trending_up:"),
            st.Page("pages/plan.py", title="Plan a test", icon=":material/science:"),
        ],
    }
    frame.show(st.navigation(pages))


app = st.App(main, middleware=server.middleware())

if __name__ == "__main__":  # as under AppTest; a server imports this file and serves `app`
    main()
