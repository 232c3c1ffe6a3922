"""Every link stands for PSRL, falls for a broken variant, and is inconclusive when it could not fall."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster

import kwikcheck
from kwikcheck.agents.posterior.agents import PosteriorSampling
from kwikcheck.function_classes.model import Episode, Model
from kwikcheck.worlds.systems.registry import SYSTEMS, from_tables

# Two arms, one of which pays 1.
BANDIT = from_tables(np.eye(2)[:, None], np.ones((1, 1, 2, 1)), horizon=20, noise_sd=0.02)


class NeverLearns(PosteriorSampling):
    def update(self, episode):
        pass


class CountsDataTenTimes(PosteriorSampling):
    def update(self, episode):
        super().update(Episode(*(np.concatenate([array] * 10) for array in episode)))


class BestFit(PosteriorSampling):
    def choose(self):
        rewards = self.posteriors[0]
        return Model(np.linalg.solve(rewards.gram, rewards.moment), 0)


class BestOfThree(PosteriorSampling):
    def __init__(self, system, rng):
        super().__init__(system, rng)
        self.system = system

    def choose(self):
        return max((PosteriorSampling.choose(self) for _ in range(3)), key=self.system.optimal_value)


class WrongShape(PosteriorSampling):
    def choose(self):
        return Model(np.zeros(2), 0)


def verdict(link, system="finite", agent="psrl", formula=None, **options):
    formulas = {link: formula} if formula else {}
    return kwikcheck.check_psrl(system, agent, links=[link], formulas=formulas, **options).verdict


@pytest.mark.parametrize("system", SYSTEMS)
def test_psrl_breaks_no_link(system):
    result = kwikcheck.check_psrl(system, runs=60, episodes=30)
    verdicts = {link.name: link.verdict for link in result.links}
    assert "refuted" not in {link.verdict for link in result.links}
    assert verdicts["sampling-identity"] == "not_refuted"
    assert verdicts["regret"] == result.verdict == "inconclusive"


def test_a_radius_without_its_factors_loses_the_truth():
    options = {"runs": 40, "episodes": 30}
    assert verdict("coverage", "linear", **options) == "not_refuted"
    assert verdict("coverage", "linear", formula="noise_sd**2*log(1/delta)", **options) == "refuted"
    assert verdict("coverage", "linear", formula="1e9", **options) == "inconclusive"
    assert verdict("coverage", "linear", runs=3) == "inconclusive"


@pytest.mark.parametrize(
    ("link", "broken"), [("width-count", "horizon*eluder_dim"), ("width-sum", "1 + sqrt(beta*eluder_dim)")]
)
def test_the_width_lemmas(link, broken):
    assert verdict(link, runs=2, episodes=500) == "not_refuted"
    assert verdict(link, formula=broken, runs=2, episodes=500) == "refuted"
    assert verdict(link, runs=2, episodes=5) == "inconclusive"


def test_upper_bounds_on_widths_accuse_nobody():
    assert verdict("width-sum", "linear", formula="1", runs=2) == "inconclusive"


@pytest.mark.parametrize(
    ("system", "agent"),
    [
        ("finite", NeverLearns),
        ("linear-quadratic", NeverLearns),
        ("tabular", CountsDataTenTimes),
        ("linear", BestFit),
        ("tabular", BestOfThree),
        ("glm", "ucrl-eluder"),
    ],
)
def test_what_is_not_a_posterior_sample_breaks_the_identity(system, agent):
    assert verdict("sampling-identity", system, agent, runs=150, episodes=16) == "refuted"


def test_the_identity_needs_enough_runs():
    assert verdict("sampling-identity", agent=NeverLearns, runs=10) == "inconclusive"


@pytest.mark.parametrize(
    ("system", "broken"), [("tabular", "value_span/2"), ("linear-quadratic", "2*mean_bound")]
)
def test_the_lipschitz_constant(system, broken):
    assert verdict("lipschitz", system, runs=20, episodes=10) == "not_refuted"
    assert verdict("lipschitz", system, formula=broken, runs=20, episodes=10) == "refuted"


def test_theorem_1_separates_psrl_from_an_agent_that_never_learns():
    assert verdict("regret", BANDIT, runs=20, episodes=100) == "not_refuted"
    assert verdict("regret", BANDIT, NeverLearns, runs=20, episodes=100) == "refuted"


def test_ucrl_eluder_is_not_held_to_the_links_of_sampling():
    result = kwikcheck.check_psrl(agent="ucrl-eluder", runs=10, episodes=500)
    assert result.verdict == "not_refuted"
    assert {link.name for link in result.links} == {"coverage", "width-count", "width-sum", "lipschitz"}


def test_a_model_of_the_wrong_shape_is_named():
    with pytest.raises(kwikcheck.UsageError, match=r"episode 1, the rewards .* shape \(3, 1\)"):
        kwikcheck.run_psrl("linear", WrongShape)


def test_workers_give_the_same_result():
    here, there = (kwikcheck.check_psrl("linear", runs=3, episodes=5, jobs=jobs) for jobs in (1, 2))
    assert (here.links, here.charts) == (there.links, there.charts)


def test_a_cluster_gives_the_same_result():
    check = partial(kwikcheck.check_psrl, "linear", runs=3, episodes=5)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        here, there = check(), check(scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks
    assert (here.links, here.charts) == (there.links, there.charts)


def test_sampling_is_untested_where_nothing_is_unknown():
    known = {"n_rewards": 1, "n_transitions": 1}
    result = kwikcheck.check_psrl("finite", links=["sampling-identity"], settings=known, runs=40, episodes=2)
    assert result.verdict == "inconclusive"


def test_evidence_that_falls_short_of_alpha_is_no_pass():
    class Hopeful(PosteriorSampling):
        def __init__(self, system, rng):
            super().__init__(system, rng)
            self.value_of = system.optimal_value

        def choose(self):
            return max((PosteriorSampling.choose(self) for _ in range(4)), key=self.value_of)

    options = {"links": ["sampling-identity"], "runs": 120, "episodes": 2}
    assert kwikcheck.check_psrl("tabular", Hopeful, **options).verdict == "refuted"
    (link,) = kwikcheck.check_psrl("tabular", Hopeful, **options, alpha=1e-30).links
    assert (link.verdict, "went against the claim" in link.evidence) == ("inconclusive", True)


def test_coverage_needs_runs_enough_to_see_a_miss_at_delta():
    options = {"runs": 40, "episodes": 30}
    assert verdict("coverage", "linear", delta=1e-9, **options) == "inconclusive"


def test_the_regret_reported_is_the_mean_of_the_runs():
    result = kwikcheck.check_psrl(BANDIT, NeverLearns, links=["regret"], runs=20)
    mean = np.mean([kwikcheck.run_psrl(BANDIT, NeverLearns, seed=[0, run]).regret.sum() for run in range(20)])
    assert result.worst.mean.at(result.rate.estimate, result.rate) == pytest.approx(mean)
    assert f"about {mean:.4g}" in result.summary + result.links[0].evidence


def test_a_refuted_link_replays(tmp_path):
    options = {"links": ["lipschitz"], "formulas": {"lipschitz": "value_span/2"}, "runs": 20, "episodes": 10}
    result = kwikcheck.check_psrl("tabular", seed=3, settings={"n_states": 4}, **options)
    kwikcheck.save(result, tmp_path / "links.json")
    again = kwikcheck.replay(tmp_path / "links.json")
    assert (again.verdict, again.links) == ("refuted", result.links)


def test_a_replay_asks_for_an_agent_and_a_system_that_have_no_name():
    result = kwikcheck.check_psrl(BANDIT, NeverLearns, links=["regret"], runs=20)
    with pytest.raises(kwikcheck.UsageError, match="Pass it in"):
        kwikcheck.replay(result, NeverLearns)
    assert kwikcheck.replay(result, NeverLearns, family=BANDIT).verdict == "refuted"
    assert kwikcheck.replay(result, "psrl", family=BANDIT).verdict == "not_refuted"


def choosing(*model):
    return lambda system, rng: SimpleNamespace(choose=lambda: model)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"runs": 2.5}, "whole numbers"),
        ({"seed": -1}, "The seed"),
        ({"agent": 3}, "a name or a callable"),
        ({"agent": choosing("a", 0)}, "must be finite"),
        ({"agent": choosing(1000, 0)}, "not in its class"),
    ],
)
def test_input_of_the_wrong_kind_names_its_cause(options, cause):
    with pytest.raises(kwikcheck.UsageError, match=cause):
        kwikcheck.check_psrl("finite", **options)
