"""KWIK learners in chapter 3 of the dissertation."""

from functools import partial

from kwikcheck.audit.methods import described, learner_runs
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.audit.subjects import FairCoin, FairSigns, Frequencies, RareLiar
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Scope
from kwikcheck.learners.counts import Counts
from kwikcheck.learners.kwik.abstaining import Abstaining
from kwikcheck.learners.parts import Factory

PAPER = Paper("nouri", "Nouri 2011")


@PAPER.states(
    "observation-8",
    "Observation 8",
    "Rmax's estimator, which abstains on a pair until it has C visits, is (ε, δ)-close on inputs fixed in "
    "advance, and abstains at most C·S·A times.",
    twin=Twin("an eighth of the visits", share=1 / 8),
)
def _observation_8(trial: Trial, share: float = 1) -> Finding:
    eps, delta = 0.5, 0.1
    samples = round(share * formula_of("weissman.samples")(n_states=2, eps=eps, delta=delta))
    return learner_runs(
        trial,
        Frequencies,
        budget=80_000,
        params={"samples": samples},
        family="tabular",
        metric="l1",
        protocol="kwik",
        inputs="fixed",
        bound=f"{samples}*n_states*n_actions",
        delta=delta,
        settings={"n_states": 2, "n_actions": 1, "eps": eps, "steps": 80},
    )


def _on_signs(trial: Trial, learner: str, scope: Scope) -> Finding:
    found = learner_runs(
        trial,
        learner,
        family=FairSigns,
        metric="l2",
        protocol="kwik",
        scope=scope,
        bound="none",
        delta=0.1,
        settings={"eps": 0.45, "steps": 100},
    )
    return described("The input is always 1, the true weight is 0, and labels are ±1.", found)


@PAPER.states(
    "algorithm-3",
    "Algorithm 3",
    "KWIK-LR, given an accuracy ε and a confidence δ, answers when ‖q‖ ≤ ε and ‖v‖ ≤ δ, and so learns a "
    "noisy linear function in the KWIK framework.",
    "misprint",
    "nouri.algorithm-3-corrected",
)
def _kwik_lr(trial: Trial) -> Finding:
    return _on_signs(trial, "kwik-lr-printed", "step")


@PAPER.states(
    "algorithm-3-corrected",
    "Algorithm 3",
    "Ridge regression is a KWIK learner, if it answers when its self-normalised radius is within ε.",
    "correction",
    twin=Twin("the printed thresholds", learner="kwik-lr-printed"),
)
def _kwik_ridge(trial: Trial, learner: str = "kwik-lr") -> Finding:
    return _on_signs(trial, learner, "run")


def _made_to_abstain(trial: Trial, learner: Factory, scope: Scope) -> Finding:
    return learner_runs(
        trial,
        partial(Abstaining, learner=learner),
        family=FairCoin,
        metric="l1",
        protocol="kwik",
        scope=scope,
        delta=0.1,
        settings={"eps": 0.6, "steps": 120},
    )


@PAPER.states(
    "proposition-11",
    "proof of Proposition 11",
    "Algorithm B abstains when a CKWIK learner states more than ε. Each time that B returns an estimate, "
    "it is (ε, δ)-close, by the protocol of CKWIK.",
    "proof step",
    "nouri.proposition-11-corrected",
)
def _proposition_11(trial: Trial) -> Finding:
    case = (
        "A learner of a coin is valid at each step, but wrong after one pattern of chance 1/16. B gets no "
        "sample once it answers, so that error stays. The proposition, that some KWIK learner exists, is "
        "not refuted."
    )
    return described(case, _made_to_abstain(trial, RareLiar, "step"))


@PAPER.states(
    "proposition-11-corrected",
    "proof of Proposition 11",
    "B's estimates are ε-close over a whole run, if the CKWIK learner is valid over whole runs.",
    "correction",
    twin=Twin("a learner that is valid only at each step", learner=RareLiar),
)
def _proposition_11_corrected(trial: Trial, learner: Factory = Counts) -> Finding:
    return _made_to_abstain(trial, learner, "run")
