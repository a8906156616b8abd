import subprocess
import sys

from tests.support import ROOT

FIRST_FIT = """
import gc, weakref
from upliftcore.models.learners import load_learner

class Customers: pass

def fit():
    customers = Customers()
    load_learner("t")
    return weakref.ref(customers)

held = fit()
gc.collect()
assert held() is None
"""


def test_importing_a_learner_does_not_keep_the_callers_data():
    subprocess.run([sys.executable, "-c", FIRST_FIT], cwd=ROOT, check=True)
