"""EconML's X-learner."""

from econml.metalearners import XLearner
from sklearn.dummy import DummyClassifier

from upliftcore.models.learners.parts import effect_trees, fit_metalearner, outcome_trees
from upliftcore.models.learners.trees import FittedLearner, Regressor
from upliftcore.models.outcome.model import OutcomeFit
from upliftcore.models.training import Training


def fit(training: Training, outcome: OutcomeFit) -> FittedLearner:
    learner = XLearner(
        models=outcome_trees(training),
        cate_models=effect_trees(training),
        propensity_model=DummyClassifier(),  # only weighs two estimates of one uplift, so the treated share will do
        allow_missing=True,
    )

    def regressors() -> list[Regressor]:
        control, treated = learner.propensity_models[0].class_prior_
        return [Regressor(learner.cate_controls_models[0], treated), Regressor(learner.cate_treated_models[0], control)]

    return fit_metalearner(learner, training, outcome, regressors)
