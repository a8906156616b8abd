"""Saving and opening models. See docs/saved-work.md."""

from pathlib import Path

import numpy as np

from upliftcore.lists.policy import Policy
from upliftcore.storage.envelope import Envelope
from upliftcore.storage.model_v1 import ModelV1
from upliftcore.storage.model_v2 import ModelV2

MODEL = Envelope[ModelV1 | ModelV2]("model", {1: ModelV1, 2: ModelV2}, max_bytes=200_000_000)


def model_bytes(policy: Policy) -> bytes:
    """In the newest format."""
    return MODEL.seal(ModelV2.of(policy))


def load_model(source: str | Path | bytes) -> Policy:
    """Open a saved model of any format."""
    body = MODEL.open(source)
    try:  # parts that are each well formed must also fit together
        policy = body.load()
        x = np.zeros((2, len(policy.scorer.encoder.features)), dtype=np.float32)
        policy.expect(policy.forecast(x), 1.0)[0].max(axis=0)
        if len(policy.terms) != len(policy.offers) or not policy.overrun >= 1:
            raise ValueError("its costs do not fit its offers")
        policy.at(contact_cost=policy.economics.contact_cost + 1)
    except (ValueError, LookupError, TypeError, ZeroDivisionError) as error:
        raise MODEL.damaged(error) from None
    return policy
