"""Uplift modelling for marketing analysts."""
