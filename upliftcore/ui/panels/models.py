"""The choice of the model that the decision goes by."""

from dataclasses import replace

from upliftcore.evaluation.comparison import Comparison
from upliftcore.models.learners import USABLE_MODELS
from upliftcore.report.words import sentences
from upliftcore.ui import controls, text
from upliftcore.ui.session.dataset import Dataset


def choice(dataset: Dataset, comparison: Comparison) -> None:
    """Among the models on the leaderboard that can be saved."""
    setting, first = dataset.setting(lambda s: s.use_model), comparison.primary
    keys = dict.fromkeys([*(key for key in comparison.models if key in USABLE_MODELS), setting.get() or first])
    if len(keys) < 2 or not comparison.campaign.features:
        return
    names = {key: sentences.model_name(key) + " (not fitted)" * (key not in comparison.models) for key in keys}
    shown = replace(setting.starting_at(first), set=lambda key: setting.set(None if key == first else key))
    if controls.select("Model for Break-even, the list and the saved model", shown, names, width=420) != first:
        text.say(
            f"The verdict above still tests {names[first]}. Any lead in profit over it that could be luck is left out "
            "of what Break-even and the list promise."
        )
