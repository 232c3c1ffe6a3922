import numpy as np
from hypothesis import strategies as st

from kwikcheck.planning.exact import evaluate_policy, policy_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.strategies import mdps


class SampledPlanner:
    """Planning on n samples of each state and action loses at most eps, with probability 0.9."""

    scenarios = st.fixed_dictionaries({"world": mdps(n_states=(2, 6)), "eps": st.floats(0.01, 0.5)})
    allowed = 0.1

    def __init__(self, gamma=0.8, share=1.0):
        self.gamma, self.share = gamma, share  # of the samples that Hoeffding's inequality asks for

    def run(self, scenario, rng):
        mdp, eps, gamma = scenario["world"].mdp, scenario["eps"], self.gamma
        needed = 2 * np.log(2 * mdp.rewards.size / self.allowed) / (eps**2 * (1 - gamma) ** 6)
        n = int(np.ceil(self.share * needed))
        model = MDP(rng.multinomial(n, mdp.transitions) / n, mdp.rewards)
        achieved = evaluate_policy(mdp, policy_iteration(model, gamma).policy, gamma)
        return np.max(policy_iteration(mdp, gamma).values - achieved), eps
