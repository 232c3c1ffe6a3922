"""Whether CKWIK-Rmax is optimistic: Theorem 14 of the dissertation, and the lemmas of its proof."""

from collections.abc import Callable

import numpy as np

from kwikcheck.agents.optimism import RULES, optimistic_backup
from kwikcheck.audit.instances import catalogued, random_laws, random_mdp
from kwikcheck.audit.methods import SEEDS, calculated, inequality
from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.checks.engine.betting import Floats
from kwikcheck.contracts import Spec
from kwikcheck.learners.counts import Counts
from kwikcheck.planning.exact import evaluate_policy, policy_iteration
from kwikcheck.planning.mdp import MDP
from kwikcheck.worlds.finite.classic import optimism_trap

PAPER = Paper("nouri", "Nouri 2011")
_GAMMA, _EPS = 0.5, 0.02
_ACCURACY = {"printed": "nouri.eq-a.1", "corrected": "ckwik-rmax.accuracy"}
_TRAP = (
    "State 0 pays 1, and its actions fall to state 1, which pays 0, with "
    "chances 0 and 0.05. The learner knows all "
    "but the first chance, for which it rightly states 1/4 within 0.51 "
    "until it has samples. With γ = 0.5 and ε = 0.02"
)


def _planned(rule: str, model: MDP, certificates: Floats, eps: float = _EPS) -> Floats:
    """The agent's Q: the fixed point of its backup."""
    known_below = catalogued(_ACCURACY[rule])(eps=eps, gamma=_GAMMA)
    backup = np.vectorize(optimistic_backup, otypes=[float])
    q = np.zeros_like(model.rewards)
    for _ in range(50):  # 0.5**50 is below rounding
        expected = model.transitions @ q.max(axis=1)
        q = backup(
            RULES[rule], model.rewards, expected, certificates, known_below, _GAMMA, 0.0, 1 / (1 - _GAMMA)
        )
    return q


def _in_the_trap(rule: str, fall: float = 0.05, guess: float = 0.25) -> tuple[MDP, Floats]:
    """The true MDP, and Q while the safe action is untried and the rest is known."""
    truth = optimism_trap(fall).mdp
    estimate, certificates = truth.transitions.copy(), np.zeros((2, 2))
    estimate[0, 0], certificates[0, 0] = (1 - guess, guess), 2 * guess + 0.01
    return truth, _planned(rule, MDP(estimate, truth.rewards), certificates)


def _lasting_loss(rule: str, fall: float = 0.05, guess: float = 0.25) -> float:
    """If the agent passes over the untried action, nothing changes, and it loses this much for ever."""
    truth, q = _in_the_trap(rule, fall, guess)
    return float(
        policy_iteration(truth, _GAMMA).values[0] - evaluate_policy(truth, q.argmax(axis=1), _GAMMA)[0]
    )


@PAPER.states("theorem-21", "Theorem 21", "Theorem 14, restated.", corrected="nouri.theorem-14-corrected")
@PAPER.states(
    "theorem-14",
    "Theorem 14",
    "With any valid CKWIK learner, CKWIK-Rmax makes finitely many mistakes.",
    corrected="nouri.theorem-14-corrected",
)
def _theorem_14(trial: Trial) -> Finding:
    case = f"{_TRAP}, the agent never tries the first action, so its model never changes. Its loss, for ever,"
    return calculated([(case, _lasting_loss("printed"), _EPS)])


@PAPER.states(
    "theorem-14-corrected",
    "Theorem 14",
    "With the bonus (ε_t/2)·(V_max − V_min), no untried action leaves the agent on a policy ε below optimal.",
    "correction",
)
def _theorem_14_corrected(trial: Trial) -> Finding:
    return inequality(
        trial,
        lambda fall, guess: (_lasting_loss("corrected", fall, guess), _EPS),
        200,
        fall=(0, 1),
        guess=(0, 0.99),
    )


@PAPER.states(
    "lemma-25",
    "Lemma 25",
    "While every certificate holds, Q_t ≥ Q* − ε/4.",
    corrected="nouri.lemma-25-corrected",
)
def _lemma_25(trial: Trial) -> Finding:
    truth, q = _in_the_trap("printed")
    return calculated(
        [(f"{_TRAP}, Q* − Q_t", (policy_iteration(truth, _GAMMA).q_values - q).max(), _EPS / 4)]
    )


@PAPER.states("lemma-25-corrected", "Lemma 25", "With the corrected backup, Q_t ≥ Q*.", "correction")
def _lemma_25_corrected(trial: Trial) -> Finding:
    def sides(instance: int, n_states: int, mix: float) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        truth = random_mdp(rng, n_states)
        estimate = (1 - mix) * truth.transitions + mix * random_laws(rng, n_states)
        q = _planned(
            "corrected", MDP(estimate, truth.rewards), np.abs(estimate - truth.transitions).sum(axis=2)
        )
        best = policy_iteration(truth, _GAMMA).q_values
        pair = np.unravel_index((best - q).argmax(), q.shape)
        return best[pair], q[pair]

    return inequality(trial, sides, 300, instance=SEEDS, n_states=range(2, 6), mix=(0, 1))


def _surprises(trial: Trial, trains: Callable[[bool], bool]) -> Finding:
    """One run of the counting learner on two states and one action. `trains` is told if the pair is known."""
    rng, eps, delta = np.random.default_rng(trial.seed), 0.9, 0.1
    learner, known_below = (
        Counts(Spec(n_states=2, n_actions=1)),
        catalogued("nouri.eq-a.1")(eps=eps, gamma=_GAMMA),
    )
    allowed = formula_of("counts.mistakes")(n_states=2, n_actions=1, eps=known_below, delta=delta)

    def plan() -> Floats:
        laws, certificates = zip(*(learner.predict(state, 0, delta) for state in (0, 1)), strict=True)
        return _planned(
            "printed", MDP(np.array(laws)[:, None], [[1], [0]]), np.array(certificates)[:, None], eps
        )

    state, q, count, steps = 0, plan(), 0, 3 * int(allowed)
    for _ in range(steps):
        next_state, known = int(rng.integers(2)), learner.predict(state, 0, delta)[1] < known_below
        if trains(known):
            learner.update(state, 0, next_state)
        state, before, q = next_state, q, plan()
        count += not known or np.abs(q - before).max() > 1e-9
    return calculated(
        [
            (
                f"In {steps} steps of the counting learner, the number with a new Q or an unknown pair",
                count,
                allowed,
            )
        ]
    )


@PAPER.states(
    "lemma-26",
    "Lemma 26",
    "At most B steps change Q or visit an unknown pair.",
    corrected="nouri.lemma-26-corrected",
)
def _lemma_26(trial: Trial) -> Finding:
    return _surprises(trial, trains=lambda known: True)


@PAPER.states(
    "lemma-26-corrected", "Lemma 26", "The same, if the learner trains on unknown pairs only.", "correction"
)
def _lemma_26_corrected(trial: Trial) -> Finding:
    return _surprises(trial, trains=lambda known: not known)
