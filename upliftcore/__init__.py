"""Who should get the offer next time, and what is that worth? See docs/python.md."""

from upliftcore.data.campaign import Campaign
from upliftcore.data.health import health_checks
from upliftcore.data.simulation import simulate
from upliftcore.decision.allocation import Allocation, allocate
from upliftcore.decision.economics import Economics
from upliftcore.decision.recommendation import Recommendation, recommend
from upliftcore.decision.whatif import strategies
from upliftcore.models.offers import compare_offers
from upliftcore.errors import InputError, Question
from upliftcore.metrics.estimate import Estimate
from upliftcore.metrics.gains import Gains, gains_table, ks_statistic
from upliftcore.metrics.ranking import Curve, Ranking, by_decile, qini_curve, uplift_at_k, uplift_curve
from upliftcore.models.comparing import compare_models
from upliftcore.models.comparison import Comparison
from upliftcore.models.fitting import fit_model
from upliftcore.pipeline import load_campaign
from upliftcore.version import __version__
