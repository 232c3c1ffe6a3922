"""Steps in other papers on finite MDPs, and the lemmas that repair them."""

import math
from bisect import bisect_left
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtr

from kwikcheck.audit.instances import l1_error
from kwikcheck.audit.methods import SEEDS, calculated, inequality, tail
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.bounds.inequality import Inequality
from kwikcheck.bounds.reading import parse_formula

PAPER = Paper("published", "")
_TABLES: dict[str, Any] = {"n": range(1, 2001), "n_states": range(2, 51), "delta": (0.001, 0.5)}
_OSBAND_2017 = "Osband and Van Roy 2017, Lemma 3, in a form not checked against the paper"
_PSRL_2013 = "Osband, Russo and Van Roy 2013, Appendix B"


@PAPER.states(
    "agrawal-jia",
    "Agrawal and Jia 2017, Lemma C.2, as restated by Qian et al. 2018",
    "The L1 error of an empirical law is at most √(2·ln(1/δ)/n), for any number of outcomes.",
    corrected="published.weissman",
)
def _dimension_free(trial: Trial) -> Finding:
    return tail(trial, l1_error, "agrawal-jia.l1-radius", **_TABLES)


@PAPER.states("weissman", "Weissman et al. 2003", "For a fixed n, it is at most √(2·ln((2^S − 2)/δ)/n).")
def _weissman(trial: Trial) -> Finding:
    return tail(trial, l1_error, "weissman.radius", **_TABLES)


def _dirichlet(trial: Trial, chosen_after: bool) -> Finding:
    def deviation(rng: np.random.Generator, size: int, n_states: int, visits: int) -> Any:
        """Of a posterior sample's expected value, for values in {0, 1}."""
        gaps = rng.dirichlet(np.full(n_states, visits), size) - 1 / n_states
        return (gaps * (gaps > 0 if chosen_after else np.arange(n_states) % 2)).sum(axis=1)

    threshold = "2*sqrt(2*log(2/delta)/max(visits*n_states - 2, 1))"
    return tail(
        trial, deviation, threshold, 20_000, n_states=range(2, 501), visits=range(1, 11), delta=(0.05, 0.5)
    )


@PAPER.states(
    "dirichlet-deviation",
    _OSBAND_2017,
    "A Dirichlet sample moves an expected value by at most 2H·√(2·ln(2/δ)/(n "
    "− 2)), even if the values depend on the sample.",
    "proof step",
    "published.dirichlet-deviation-corrected",
)
def _values_chosen_after(trial: Trial) -> Finding:
    return _dirichlet(trial, chosen_after=True)


@PAPER.states(
    "dirichlet-deviation-corrected", _OSBAND_2017, "The same, for values fixed in advance.", "correction"
)
def _values_fixed(trial: Trial) -> Finding:
    return _dirichlet(trial, chosen_after=False)


def _binomial_misses(radius: str) -> Finding:
    formula, cases = parse_formula(radius), []
    for n, p, delta in product((10, 100, 10_000), (0.02, 0.2, 0.5), (0.1, 0.01)):
        reach = n * formula(n=n, variance=p * (1 - p), delta=delta)
        lowest, highest = math.ceil(n * p - reach), min(math.floor(n * p + reach), n)
        chance = 1 - bdtr(highest, n, p) + (bdtr(lowest - 1, n, p) if lowest > 0 else 0)
        cases.append((f"At p = {p} and n = {n:,}, the chance of a miss", chance, delta))
    return calculated(cases)


@PAPER.states(
    "bernstein-without-2",
    "Azar, Osband and Munos 2017, Eq. 11, reduced to a fixed n",
    "A frequency is within √(p(1 − p)·L/n) + 2L/(3n) of p, for L = ln(2/δ).",
    "misprint",
    "published.bernstein",
)
def _without_the_two(trial: Trial) -> Finding:
    return _binomial_misses("sqrt(variance*log(2/delta)/n) + 2*log(2/delta)/(3*n)")


@PAPER.states(
    "bernstein", "Bernstein's inequality", "The same, with 2·p(1 − p) under the root.", "correction"
)
def _bernstein(trial: Trial) -> Finding:
    return _binomial_misses("bernstein.radius")


def _root_sum(entry: str) -> Finding:
    """One pair, and episodes of one step: the visits before step t are t − 1."""
    return calculated(
        (
            f"For one pair over {steps} steps, the sum",
            sum(n**-0.5 for n in range(2, steps)),
            formula_of(entry)(n_states=1, n_actions=1, steps=steps),
        )
        for steps in (3, 10, 100)
    )


@PAPER.states(
    "psrl-root-sum",
    _PSRL_2013,
    "The sum of 1/√N over the steps with N > τ is at most √(2SAT).",
    "proof step",
    "published.psrl-root-sum-corrected",
)
def _lost_two(trial: Trial) -> Finding:
    return _root_sum("psrl.root-sum")


@PAPER.states("psrl-root-sum-corrected", _PSRL_2013, "It is at most 2·√(2SAT).", "correction")
def _restored_two(trial: Trial) -> Finding:
    return _root_sum("psrl.root-sum-corrected")


@PAPER.states(
    "ucrl2-root-sum",
    "Jaksch, Ortner and Auer 2010, Lemma 19",
    "If no z_k exceeds the sum Z before it, Σ z_k/√Z_{k−1} ≤ (√2 + 1)·√Z_n.",
)
def _doubling_sum(trial: Trial) -> Finding:
    def sides(instance: int, episodes: int, skew: float) -> tuple[float, float]:
        total = summed = 0.0
        for share in np.random.default_rng(instance).random(episodes) ** skew:
            summed += share * math.sqrt(max(total, 1))
            total += share * max(total, 1)
        return summed, formula_of("ucrl2.root-sum")(n=max(total, 1))

    return inequality(trial, sides, instance=SEEDS, episodes=range(1, 41), skew=(0, 3))


def _dice(abstains: str, bound: str) -> Finding:
    m = parse_formula("2*n/eps**2*log(2*n/delta)")(n=6, eps=0.1, delta=0.05)
    rule = Inequality.parse(abstains)
    count = bisect_left(range(2 * int(m)), True, key=lambda c: not rule.holds({"c": c, "m": m}))
    return calculated(
        [("For six faces, ε = 0.1 and δ = 0.05, the number of abstentions", count, parse_formula(bound)(m=m))]
    )


@PAPER.states(
    "dice-abstentions",
    "Li 2009, Algorithm 15 and Theorem 10",
    "Abstaining while c ≤ m, from c = 0, is at most m abstentions.",
    "misprint",
    "published.dice-abstentions-corrected",
)
def _off_by_one(trial: Trial) -> Finding:
    return _dice("c <= m", "m")


@PAPER.states(
    "dice-abstentions-corrected",
    "Li 2009, Algorithm 15",
    "Abstaining while c < ⌈m⌉ is at most ⌈m⌉ abstentions.",
    "correction",
)
def _rounded_up(trial: Trial) -> Finding:
    return _dice("c < ceil(m)", "ceil(m)")


@PAPER.states(
    "coin-trials",
    "Li 2009, Lemma 56",
    "(2/p)·(k + ln(1/δ)) trials of chance p give k successes, with probability 1 − δ.",
)
def _coin_trials(trial: Trial) -> Finding:
    def sides(k: int, p: float, delta: float) -> tuple[float, float]:
        return bdtr(k - 1, int(formula_of("li.coin-trials")(k=k, p=p, delta=delta)), p) / delta, 1

    return inequality(trial, sides, 3000, k=range(1, 1001), p=(0.001, 1), delta=(1e-9, 0.99))
