"""Scores and economics to a decision: whom to send to, and what it is worth."""
