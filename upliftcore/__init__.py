"""Who should get the offer next time, and what is that worth? See docs/python.md."""

from upliftcore.analysis.analysis import Analysis
from upliftcore.analysis.loading import load_campaign, load_responses
from upliftcore.analysis.reuse import drop_misfits
from upliftcore.analysis.settings import Costs, Fitting, OfferCosts, Settings
from upliftcore.data.campaign import Campaign
from upliftcore.data.checks.health import health_checks
from upliftcore.data.exports.assembling import assemble
from upliftcore.data.exports.by_day import uplift_by_day
from upliftcore.data.exports.simulation import simulate_exports
from upliftcore.data.simulation import simulate
from upliftcore.decision.costs.economics import Economics
from upliftcore.decision.costs.label_costs import label_costs
from upliftcore.decision.planning.plan import Plan
from upliftcore.decision.recommendation import Allocation, Recommendation, allocate, recommend
from upliftcore.decision.whatif import strategies
from upliftcore.errors import InputError, Question
from upliftcore.evaluation.compare_models import compare_models, compare_offers
from upliftcore.evaluation.comparison import Comparison
from upliftcore.evaluation.offer_effects import offer_effects
from upliftcore.evaluation.response_model import compare_responses
from upliftcore.explain.drivers import find_drivers
from upliftcore.explain.segments import find_segments
from upliftcore.lists.building import SendList
from upliftcore.lists.call_list import Capacity, call_list
from upliftcore.lists.follow_up.following import follow_up
from upliftcore.lists.follow_up.result import FollowUp
from upliftcore.lists.options import ListOptions
from upliftcore.lists.policy import Policy, make_policy
from upliftcore.lists.send_list import own_list, send_list
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.gains import Gains, gains_table, ks_statistic
from upliftcore.metrics.ranking import Curve, Ranking, by_decile, qini_curve, uplift_at_k, uplift_curve
from upliftcore.models.fitting import fit_model
from upliftcore.models.waves.pooling import pool
from upliftcore.reading import ReadOptions
from upliftcore.report.files import save_model, save_settings, score_file
from upliftcore.report.follow_up import follow_up_report
from upliftcore.report.report import Report
from upliftcore.storage.saved_model import load_model
from upliftcore.storage.settings_file import load_settings
from upliftcore.version import __version__

__all__ = [
    "Allocation",
    "Analysis",
    "Campaign",
    "Capacity",
    "Comparison",
    "Costs",
    "Curve",
    "Economics",
    "Estimate",
    "Fitting",
    "FollowUp",
    "Gains",
    "InputError",
    "ListOptions",
    "OfferCosts",
    "Plan",
    "Policy",
    "Question",
    "Ranking",
    "ReadOptions",
    "Recommendation",
    "Report",
    "SendList",
    "Settings",
    "__version__",
    "allocate",
    "assemble",
    "by_decile",
    "call_list",
    "compare_models",
    "compare_offers",
    "compare_responses",
    "drop_misfits",
    "find_drivers",
    "find_segments",
    "fit_model",
    "follow_up",
    "follow_up_report",
    "gains_table",
    "health_checks",
    "ks_statistic",
    "label_costs",
    "load_campaign",
    "load_model",
    "load_responses",
    "load_settings",
    "make_policy",
    "offer_effects",
    "own_list",
    "pool",
    "qini_curve",
    "recommend",
    "save_model",
    "save_settings",
    "score_file",
    "send_list",
    "simulate",
    "simulate_exports",
    "strategies",
    "uplift_at_k",
    "uplift_by_day",
    "uplift_curve",
]
