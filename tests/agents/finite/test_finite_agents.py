from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog

from kwikcheck import Spec, UsageError
from kwikcheck.agents.finite import ucrl2
from kwikcheck.agents.finite.delayed_q import DelayedQ
from kwikcheck.agents.finite.dithering import Boltzmann, EpsilonGreedy
from kwikcheck.agents.finite.rmax import CkwikRmax, FactoredRmax, KwikRmax, MbieEb, PrintedCkwikRmax, Rmax
from kwikcheck.agents.finite.ucbvi import Ucbvi
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.checks.agent.simulate import simulate
from kwikcheck.planning.exact import policy_iteration
from kwikcheck.worlds.finite import classic, generated

RIVER = classic.river_swim()
LEARNERS = {
    "rmax": (Rmax, {"gamma": 0.95, "m": 50}),
    "ckwik-rmax": (CkwikRmax, {"gamma": 0.95}),
    "mbie-eb": (MbieEb, {"gamma": 0.95, "scale": 0.02}),
    "delayed-q": (DelayedQ, {"gamma": 0.95, "m": 200, "eps1": 0.01}),
    "ucbvi": (Ucbvi, {"horizon": 20, "scale": 0.001}),
    "ucbvi-bernstein": (Ucbvi, {"horizon": 20, "scale": 0.002, "bonus": "bernstein"}),
    "ucrl2": (ucrl2.Ucrl2, {}),
}
DITHERERS = {"epsilon-greedy": (EpsilonGreedy, {"horizon": 5}), "boltzmann": (Boltzmann, {"gamma": 0.9})}


def spec_of(world, **told):
    return Spec(
        **world.told, **{"eps": 0.1, "delta": 0.1, "steps": 100, "rng": np.random.default_rng(0)} | told
    )


@pytest.mark.parametrize(("agent", "settings"), (LEARNERS | DITHERERS).values(), ids=LEARNERS | DITHERERS)
def test_the_compiled_loop_makes_the_run_that_the_contract_does(agent, settings):
    by_contract = type("ByContract", (agent,), {"compiled": False})
    world = generated.random_mdp(4, 3)
    fast, slow = (simulate(each, world, steps=700, window=1, **settings) for each in (agent, by_contract))
    for name, column in vars(fast).items():
        np.testing.assert_array_equal(column, getattr(slow, name), err_msg=name)


def test_a_subclass_that_changes_a_method_is_not_run_compiled():
    class Left(Rmax):
        def act(self, state):
            return 0

        policy = None

    assert simulate(Left, RIVER, steps=2000, gamma=0.95, m=5).reward == pytest.approx(0.005)


@pytest.mark.parametrize(("agent", "settings"), LEARNERS.values(), ids=LEARNERS)
def test_explorers_learn_to_swim_upstream(agent, settings):
    log = simulate(agent, RIVER, steps=1_000_000, window=100_000, **settings)
    assert log.reward[-1] > (0.15 if "horizon" in settings else 0.38)  # the optima are 0.170 and 0.429


def test_dithering_does_not_open_a_lock_that_rmax_does():
    run = partial(simulate, world=classic.combination_lock(25), steps=20_000, gamma=0.95)
    assert run(Rmax, m=1).reward[-1] == 1
    assert not run(EpsilonGreedy).reward.any()


def test_rmax_is_optimistic_then_exact_where_nothing_is_random():
    world = classic.combination_lock(4)
    agent = Rmax(spec_of(world, gamma=0.9, eps=1e-4), m=2)
    assert agent.q_values() == pytest.approx(10)
    for state, action in list(np.ndindex(4, 2)) * 2:
        agent.update(state, action, *world.step(state, action, 0.5, 0.5))
    assert agent.known().all()
    assert agent.q_values() == pytest.approx(policy_iteration(world.mdp, 0.9).q_values, abs=1e-4)


def test_kwik_rmax_with_a_counting_learner_is_rmax():
    class Counting:
        def __init__(self, spec):
            self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))

        def predict(self, state, action, delta):
            return self.counts[state, action] / 10 if self.counts[state, action].sum() == 10 else None

        def update(self, state, action, next_state):
            self.counts[state, action, next_state] += 1

    run = partial(simulate, world=RIVER, steps=500, gamma=0.9, window=1, known_rewards=True)
    plugged, built_in = run(KwikRmax, learner=Counting), run(Rmax, m=10)
    assert plugged.value == pytest.approx(built_in.value)
    assert plugged.knownness.tolist() == built_in.knownness.tolist()


@pytest.mark.parametrize(("agent", "learner"), [(KwikRmax, "dice"), (CkwikRmax, "counts")])
def test_built_in_learners_plug_in_with_certificates_in_l1(agent, learner):
    world = classic.optimism_trap(fall=0.3)
    log = simulate(agent, world, steps=1500, gamma=0.5, window=1, learner=learner, known_below=0.7)
    assert log.knownness[0] == 0
    assert log.knownness.max() == 1
    assert log.epsilon[log.knownness == 1].max() <= 0.7


def test_factored_rmax_learns_the_true_model_from_fewer_samples():
    world = generated.factored_mdp(5)
    run = partial(simulate, world=world, steps=30_000, gamma=0.9, m=100, known_rewards=True)
    assert run(FactoredRmax).total("mistake")[-1] < run(Rmax).total("mistake")[-1] / 2
    agent, rng = FactoredRmax(spec_of(world, gamma=0.5), m=400), np.random.default_rng(0)
    for state, action in list(np.ndindex(32, 2)) * 50:
        agent.update(state, action, *world.step(state, action, *rng.random(2)))
    laws, radii = agent.certificates()
    assert np.abs(laws - world.mdp.transitions).sum(axis=2).max() < min(radii.max(), 0.25)


class KnowsTheClass:
    """Valid wherever state 1 leads to state 0 and a fall has chance ½ at most."""

    def __init__(self, spec):
        self.counts = np.zeros((2, 2))

    def predict(self, state, action, delta):
        if state == 1:
            return np.array([1.0, 0.0]), 1e-9
        n = self.counts[action].sum()
        radius = np.sqrt(2 * np.log(4 * n * (n + 1) / delta) / n) if n else 2
        return (self.counts[action] / n, radius) if radius < 0.51 else (np.array([0.75, 0.25]), 0.51)

    def update(self, state, action, next_state):
        self.counts[action, next_state] += state == 0


def test_the_trap_makes_mistakes_grow_linearly_under_the_printed_rule_only():
    def run(agent, seed):
        told = {"gamma": 0.5, "eps": 0.02, "delta": 0.001, "known_rewards": True, "seed": seed}
        return simulate(agent, classic.optimism_trap(), steps=1500, window=500, learner=KnowsTheClass, **told)

    printed = [run(PrintedCkwikRmax, seed) for seed in range(8)]
    stuck = [log for log in printed if log.mistake[1:].min() > 0.9]
    assert stuck
    assert all(log.value[-1] < 1.95 for log in stuck)  # V* is 2 in state 0 and 1 in state 1
    for seed in range(3):
        corrected = run(CkwikRmax, seed)
        assert corrected.value[-1] > 1.95
        assert corrected.mistake[-1] < 0.5


def test_ucrl2_uses_the_catalogues_radii():
    told = {"n_states": 6, "n_actions": 3, "steps": 1234, "delta": 0.05}
    listed = [formula_of(f"ucrl2.{name}-radius")(n=1, **told) for name in ("reward", "transition")]
    assert ucrl2.first_radii(6, 3, 1234.0, 0.05) == pytest.approx(listed)


@pytest.mark.parametrize("radius", [0.1, 0.7, 3.0])
def test_ucrl2s_inner_maximum_is_the_linear_programmes(radius):
    rng = np.random.default_rng(0)
    counts, values = rng.integers(5, size=6).astype(float), rng.random(6)
    law, identity = counts / counts.sum(), np.eye(6)
    # The variables are what is added to each chance, and what is taken from it.
    best = linprog(
        np.append(-values, values),
        A_ub=np.vstack([np.ones(12), np.hstack([-identity, identity])]),
        b_ub=np.append(radius, law),
        A_eq=[[1] * 6 + [-1] * 6],
        b_eq=[0],
    )
    found = ucrl2.best_expectation(counts, counts.sum(), radius, values, values.argsort())
    assert found == pytest.approx(law @ values - best.fun)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Rmax(spec_of(RIVER, horizon=3)), "needs the discounted family"),
        (lambda: Rmax(spec_of(RIVER, gamma=0.9), m=0), "m must be a positive number"),
        (lambda: FactoredRmax(spec_of(RIVER, gamma=0.9)), "factor_sizes"),
        (lambda: KwikRmax(spec_of(RIVER, gamma=0.9), learner="dise"), "Did you mean 'dice'"),
        (lambda: Rmax(spec_of(RIVER, gamma=0.9)).update(0, 0, 0.0, 6), "State 6 is outside 0 to 5"),
    ],
)
def test_misuse_names_its_cause(build, cause):
    with pytest.raises(UsageError, match=cause):
        build()


def test_the_bernstein_bonus_is_the_catalogues_at_the_spread_of_the_next_values():
    spec = spec_of(generated.random_mdp(2, 1), horizon=2)
    agent = Ucbvi(spec, bonus="bernstein", scale=0.001)
    for middle in [0, 1, 1, 1] * 5:
        agent.update(0, 0, 0.0, middle)
        agent.update(1, 0, 0.5, 1)
    (low, high), q = agent.q_values()[1, :, 0], agent.q_values()[0, 0, 0]
    sd = abs(high - low) * np.sqrt(3 / 16) + 0.5
    given = vars(spec) | {"n": 20, "variance": sd**2, "correction": 4}
    bonus = 0.001 * formula_of("ucbvi.bernstein-bonus").evaluate(given)
    assert agent.epsilon[0, 0] == pytest.approx(bonus)
    assert low < high < 1
    assert q <= (low + 3 * high) / 4 + bonus + 1e-12
