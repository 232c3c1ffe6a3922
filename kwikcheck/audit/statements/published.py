"""Steps in other papers on finite MDPs, and the lemmas that repair them."""

import math

import numpy as np
from scipy.special import bdtr

from kwikcheck.audit.instances import TABLES, l1_error
from kwikcheck.audit.methods import SEEDS, calculated, described, inequality, learner_runs, tail
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.audit.subjects import FairCoin, Frequencies
from kwikcheck.bounds.catalogue import formula_of

PAPER = Paper("published", "")
_PSRL_2013 = "Osband, Russo and Van Roy 2013, Appendix B"
_DIE_EPS, _DIE_DELTA = 0.4, 0.2
_DIE_M = 2 * 2 / _DIE_EPS**2 * math.log(2 * 2 / _DIE_DELTA)  # Li 2009, Theorem 10, with two faces


@PAPER.states(
    "weissman",
    "Weissman et al. 2003",
    "For a fixed n, the L1 error of an empirical law is at most √(2·ln((2^S − 2)/δ)/n).",
    twin=Twin("seven tenths of the radius", radius="0.7*weissman.radius"),
)
def _weissman(trial: Trial, radius: str = "weissman.radius") -> Finding:
    return tail(trial, l1_error, radius, **TABLES)


def _root_sum(entry: str) -> Finding:
    """One pair, and episodes of one step: the visits before step t are t − 1."""
    return calculated(
        (
            f"For one pair, τ = 1 and T = {steps}, the sum",
            sum(n**-0.5 for n in range(2, steps)),
            formula_of(entry)(n_states=1, n_actions=1, steps=steps),
        )
        for steps in (3, 10, 100)
    )


@PAPER.states(
    "psrl-root-sum",
    _PSRL_2013,
    "With N the visits to the current pair when the episode began, the sum of 1/√N over those of T steps "
    "that have N > τ is at most √(2SAT).",
    "proof step",
    "published.psrl-root-sum-corrected",
)
def _lost_two(trial: Trial) -> Finding:
    return _root_sum("psrl.root-sum")


@PAPER.states(
    "psrl-root-sum-corrected",
    _PSRL_2013,
    "It is at most 2·√(2SAT).",
    "correction",
    twin=Twin("the printed bound", entry="psrl.root-sum"),
)
def _restored_two(trial: Trial, entry: str = "psrl.root-sum-corrected") -> Finding:
    return _root_sum(entry)


@PAPER.states(
    "ucrl2-root-sum",
    "Jaksch, Ortner and Auer 2010, Lemma 19",
    "If no z_k exceeds the sum Z before it, Σ z_k/√Z_{k−1} ≤ (√2 + 1)·√Z_n.",
    twin=Twin("nine tenths of the bound", scale=0.9),
)
def _doubling_sum(trial: Trial, scale: float = 1) -> Finding:
    def sides(instance: int, episodes: int, skew: float) -> tuple[float, float]:
        total = summed = 0.0
        for share in np.random.default_rng(instance).random(episodes) ** skew:
            summed += share * math.sqrt(max(total, 1))
            total += share * max(total, 1)
        return summed, scale * formula_of("ucrl2.root-sum")(n=max(total, 1))

    return inequality(trial, sides, instance=SEEDS, episodes=range(1, 41), skew=(0, 3))


def _die(trial: Trial, samples: int, bound: float) -> Finding:
    found = learner_runs(
        trial,
        Frequencies,
        params={"samples": samples},
        family=FairCoin,
        metric="tv",
        protocol="kwik",
        scope="run",
        bound=bound,
        delta=_DIE_DELTA,
        settings={"eps": _DIE_EPS, "steps": samples + 5},
    )
    return described(f"With two faces, ε = {_DIE_EPS} and δ = {_DIE_DELTA}, m is {_DIE_M:.2f}.", found)


@PAPER.states(
    "dice-abstentions",
    "Li 2009, Algorithm 15 and Theorem 10",
    "Dice-learning, which starts at c = 0 and abstains while c ≤ m, has a KWIK bound of m = "
    "(2n/ε²)·ln(2n/δ). Only the rounding is at fault.",
    "misprint",
    "published.dice-abstentions-corrected",
)
def _off_by_one(trial: Trial) -> Finding:
    return _die(trial, samples=math.floor(_DIE_M) + 1, bound=_DIE_M)


@PAPER.states(
    "dice-abstentions-corrected",
    "Li 2009, Algorithm 15",
    "Abstaining while c < ⌈m⌉ is at most ⌈m⌉ abstentions.",
    "correction",
    twin=Twin("m is not rounded up", bound=_DIE_M),
)
def _rounded_up(trial: Trial, bound: float = math.ceil(_DIE_M)) -> Finding:
    return _die(trial, samples=math.ceil(_DIE_M), bound=bound)


@PAPER.states(
    "coin-trials",
    "Li 2009, Lemma 56",
    "(2/p)·(k + ln(1/δ)) trials of chance p give k successes, with probability 1 − δ.",
    twin=Twin("half as many trials", share=0.5),
)
def _coin_trials(trial: Trial, share: float = 1) -> Finding:
    def sides(k: int, p: float, delta: float) -> tuple[float, float]:
        trials = math.ceil(share * formula_of("li.coin-trials")(k=k, p=p, delta=delta))
        return bdtr(k - 1, trials, p) / delta, 1

    return inequality(trial, sides, 3000, k=range(1, 1001), p=(0.001, 1), delta=(1e-9, 0.99))
