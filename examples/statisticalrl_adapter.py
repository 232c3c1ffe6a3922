"""UCRL2 from the statisticalrl library, checked through the agent contract.

pip install --no-deps statisticalrl-learners  # its own pins would downgrade numpy
kwikcheck check-agent examples/statisticalrl_adapter.py:Ucrl2 --claim certificates
kwikcheck check-agent examples/statisticalrl_adapter.py:Ucrl2 --claim regret --bound ucrl2.regret
"""

from statisticalrl_learners.MDPs_discrete.UCRL2 import UCRL2


class Ucrl2(UCRL2):
    """The library's `update` already fits. It draws from numpy's global generator, which kwikcheck seeds."""

    claim = {"family": "average"}

    def __init__(self, spec):
        super().__init__(spec.n_states, spec.n_actions, spec.delta)
        self.reset(0)

    def act(self, state):
        return self.play(state)

    def EVI(self, r_estimate, p_estimate, **options):
        self.planned_on = p_estimate
        super().EVI(r_estimate, p_estimate, **options)

    def certificates(self):
        """The confidence sets of Jaksch, Ortner and Auer 2010, Lemma 17."""
        return self.planned_on, self.p_distances
