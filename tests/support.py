"""Small builders that several test files use."""

from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]


def public_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is other people's data and is not shipped; put it in ../shared/data to run this test")
    return path


def buyers(count, among):
    return [1] * count + [0] * (among - count)


def blocks(*tied):
    """y, t and score for blocks of tied scores, best first, each (treated buyers, treated, control buyers, control)."""
    y, t, score = [], [], []
    for place, (treated_buyers, treated, control_buyers, control) in enumerate(tied):
        y += buyers(treated_buyers, treated) + buyers(control_buyers, control)
        t += [1] * treated + [0] * control
        score += [-place] * (treated + control)
    return np.array(y), np.array(t), np.array(score)
