import numpy as np
from hypothesis import strategies as st
from scipy.special import stdtrit


class PooledTTest:
    """Student's two-sample test at 5% rejects equal means at most 5% of the time."""

    def __init__(self, spread=1.0):
        self.spread = spread  # the most by which one standard deviation may be a multiple of the other

    def scenarios(self):
        sizes = st.integers(2, 40)
        return st.fixed_dictionaries({"n": sizes, "m": sizes, "sd": st.floats(1, self.spread)})

    def allowed(self, scenario):
        return 0.05

    def run(self, scenario, rng):
        n, m = scenario["n"], scenario["m"]
        x, y = rng.normal(0, scenario["sd"], n), rng.normal(0, 1, m)
        pooled = (n * x.var() + m * y.var()) / (n + m - 2)
        return abs(x.mean() - y.mean()) / np.sqrt(pooled * (1 / n + 1 / m)), stdtrit(n + m - 2, 0.975)
