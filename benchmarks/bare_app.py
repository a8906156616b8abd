"""The least that a Streamlit page with one slider and one Plotly chart can be."""

import plotly.graph_objects as go
import streamlit as st

cost = st.slider("Coupon cost", 0, 100, 20)
st.subheader(f"Cost {cost}")
st.plotly_chart(go.Figure(go.Scatter(y=[0, cost, 50])))
