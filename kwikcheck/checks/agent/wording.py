"""Claims and findings about agents in plain words."""

import math

from kwikcheck.checks.agent.behaviour import UNIFORM
from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.measure import MARGIN_SHARE
from kwikcheck.checks.agent.run import Run, statistics
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.results.check import Part, Witness
from kwikcheck.results.traces import AgentTrace
from kwikcheck.words import apart, count, number, series
from kwikcheck.worlds.finite.assumptions import FREE_SHAPES
from kwikcheck.worlds.finite.shapes import MOST_DENSE
from kwikcheck.worlds.finite.world import UNIT

_THEOREM_22 = "Nouri 2011, Theorem 22"
_LIKELY = "With probability at least 1 − δ, "
# name: (words, LaTeX, source), in which {eps} and {bound} are filled in
_STATEMENTS = {
    "optimism": (
        _LIKELY + "at every step the agent's greatest Q-value in its state is at least V* − {eps}",
        r"\Pr\left(\exists t:\ \max_a Q_t(s_t, a) < V^*(s_t) - {eps}\right) \leq \delta",
        f"{_THEOREM_22}, condition 1",
    ),
    "accuracy": (
        _LIKELY + "at every step the agent's value is at most {eps} above the value of its greedy policy in "
        "the known-state MDP, which equals the true MDP on the state-action pairs that the agent "
        "marks as known",
        r"\Pr\left(\exists t:\ V_t(s_t) - V^{\pi_t}_{M_{K_t}}(s_t) > {eps}\right) \leq \delta",
        f"{_THEOREM_22}, condition 2",
    ),
    "surprises": (
        _LIKELY
        + "at most F = {bound} steps change the agent's Q-values or visit a state-action pair that it "
        "has not marked as known",
        r"\Pr\left(|\{t : Q_{t+1} \neq Q_t \lor (s_t, a_t) \notin K_t\}| > F\right) \leq \delta",
        f"{_THEOREM_22}, condition 3, and Lemma 26",
    ),
    "certificates": (
        _LIKELY
        + "at every step the L1 error of each state-action pair's estimated transition distribution is "
        "at most the confidence radius (the certificate) that the agent states for it",
        r"\Pr\left(\exists t, s, a:\ \|\hat{T}_t(s,a) - T(s,a)\|_1 > \varepsilon_t(s,a)\right) \leq \delta",
        "What the proof of Nouri 2011, Theorem 14 asks of its learner",
    ),
    "pac-mdp": (
        _LIKELY + "at most F = {bound} steps are mistakes, which are steps where the value of the agent's "
        "policy is eps or more below the optimal value",
        r"\Pr\left(|\{t : V^{\chi_t}(s_t) \leq V^*(s_t) - \varepsilon\}| > F\right) \leq \delta",
        "Nouri 2011, Definition 4",
    ),
    "best-policy": (
        _LIKELY + "the policy that the agent recommends is within eps of optimal at the start state{in_time}",
        r"\Pr\left(V^* - V^{\hat{\pi}} > \varepsilon{late}\right) \leq \delta",
        "Even-Dar, Mannor and Mansour 2006",
    ),
    "pessimism": (
        _LIKELY
        + "after the agent has seen its data, which any fixed behaviour policy may have gathered, its "
        "greatest Q-value at the start state is at most {eps} above the value of its greedy policy",
        r"\Pr\left(\max_a \hat{Q}(s_1, a) > V^{\hat{\pi}}(s_1) + {eps}\right) \leq \delta",
        "Jin, Yang and Wang 2021",
    ),
}
# family: (words, LaTeX, source)
_REGRETS = {
    "episodic": (
        "the regret (the sum over episodes of V* minus the value of that episode's policy, averaged over "
        "the start state)",
        r"\sum_k \left(V^* - V^{\pi_k}\right)",
        "Osband and Van Roy 2014",
    ),
    "average": (
        "the regret (the number of steps times the optimal average reward, minus the rewards received)",
        r"T\rho^* - \sum_t r_t",
        "Jaksch, Ortner and Auer 2010",
    ),
}
_BANDIT_REGRET = (
    "the regret (the sum over steps of the best action's mean reward minus that of the action taken)",
    r"\sum_t \left(\max_a \mu(s_t, a) - \mu(s_t, a_t)\right)",
    "Lattimore and Szepesvári 2020",
)
_FAILURES = {
    "optimism": "the agent stops being optimistic",
    "accuracy": "the agent overestimates the value of its own policy",
    "certificates": "an estimate's error exceeds its confidence radius",
    "surprises": "the number of steps that change Q or visit an unknown pair exceeds F = {bound:.6g}",
    "pac-mdp": "the number of mistakes provably exceeds F = {bound:.6g}",
    "regret": "the regret provably exceeds F = {bound:.6g}",
    "best-policy": "the agent's recommendation is more than eps below the best",
    "pessimism": "the agent overestimates the value of its greedy policy by more than eps",
}
# a measure's quantity: the start of a clause that gives its amount
_TOTALS = {
    "regret so far": "the regret is",
    "regret so far, at least": "the regret is at least",
    "regret so far, plus steps": "the regret plus the number of steps is",
    "gaps so far": "the sum of V* − Q* over the actions taken is",
    "mistakes so far": "the number of steps that are surely mistakes is",
    "losses so far": "the agent's losses, V* minus the value of its policy at each step, add up to",
    "losses so far, beyond eps a step": "the parts of the agent's losses that exceed eps per step add up to",
    "steps so far that followed a change of Q or left the known set": (
        "the number of steps that changed Q or took a pair that is not known is"
    ),
}
_NEVER_EXPOSED = {
    "optimism": "The agent's value never fell below V_max in a state where V* is above eps",
    "accuracy": "The agent never marked a state-action pair as known",
    "certificates": "No confidence radius was ever below the error bound that holds with no data at all",
    "best-policy": (
        "The agent never recommended a policy in a world where some policy is more than eps below the best"
    ),
    "pessimism": (
        "The agent's value never rose above V_min in a world where its policy's true value was eps below "
        "V_max"
    ),
}
_SHAPES = {
    "bandit": "a bandit",
    "ring": "a cycle of states with a bandit in each",
    "lock": "a combination lock: one action advances and the others go back to the start",
    "river": "a river: the reward is upstream, and a current pushes the agent back",
    "jackpot": "a jackpot: one action reaches a rewarding state by a rare transition",
    "cliff": (
        "a cliff: state 0 gives a reward of 1, and its actions differ in their probability of falling off it"
    ),
    "fork": "a fork: state 0 leads to several states, half of which give a reward",
    "maze": "a maze with deterministic moves",
}
_TITLES = {"pac-mdp": "Mistakes", "best-policy": "Best policy"}


def statement(claim: AgentClaim) -> Part:
    words, latex, source = _regret_statement(claim) if claim.claim == "regret" else _STATEMENTS[claim.claim]
    slack = claim.slack
    eps, eps_latex = ("eps", r"\varepsilon") if slack == 1 else (f"{slack:g}·eps", rf"{slack:g}\varepsilon")
    latex = latex.replace("{eps}", eps_latex).replace("{late}", r" \lor \tau > F" * bool(claim.bound))
    words = words.replace("{in_time}", ", and comes within F = {bound} steps" * bool(claim.bound))
    if claim.bound and len(bound := claim.formula().latex()) < 400:
        latex += rf",\quad F = O\left({bound}\right)" if claim.big_o else rf",\quad F = {bound}"
    world = claim.settings.get("world")
    where = "every " + claim.kind.words.format(rewards="[{:g}, {:g}]".format(*claim.rewards or UNIT))
    if world:
        where = f"the world {getattr(world, 'name', world)}"
    if claim.prior:
        where = f"a world drawn from {claim.prior.name}"
    words = words.replace("{eps}", eps).replace("{bound}", str(claim.bound)[:200])
    title = _TITLES.get(claim.claim, claim.claim.capitalize())
    words = f"{words}, in {where} ({claim.family})."
    return Part(name=claim.claim, title=title, claim=words, formula=latex, source=source)


def _regret_statement(claim: AgentClaim) -> tuple[str, str, str]:
    words, latex, source = _BANDIT_REGRET if claim.kind.is_bandit else _REGRETS[claim.kind.criterion]
    if claim.over != "run":
        return (
            f"In expectation, {words} is at most F = {{bound}}",
            rf"\mathbb{{E}}\left[{latex}\right] \leq F",
            source,
        )
    return f"{_LIKELY}{words} is at most F = {{bound}}", rf"\Pr\left({latex} > F\right) \leq \delta", source


def event(scenario: Scenario) -> str:
    """What a failure is in this scenario."""
    claim, told = scenario.claim, scenario.told
    steps = count(_length(scenario), "step")
    world = f"{told['n_states']}-state, {told['n_actions']}-action" if "n_states" in told else "continuous"
    world = f"{told['n_actions']}-armed" if claim.kind.has_one_state else world
    where = f"over the prior's {world} worlds" if claim.prior else f"in one {world} world"
    if scenario.statistic != "mean":
        failure = f"{where}, {_FAILURES[claim.claim].format(bound=scenario.bound)}"
        if claim.claim == "best-policy":
            late = f", or has not come after F = {scenario.bound:.6g} steps,"
            return failure + late * (scenario.bound < scenario.stop)
        return f"{failure} {'after' if claim.guarantee.is_offline else 'within'} {steps}"
    if claim.claim == "regret":
        return f"{where}, the mean regret over {steps} is above the bound F"
    return (
        f"{where}, the agent's mean loss over {steps} is more than F = {scenario.bound:.6g} mistakes "
        "could explain"
    )


def description(scenario: Scenario) -> str:
    claim, world = scenario.claim, scenario.setting.world
    what = _SHAPES.get(world.name, "an MDP that the search made") if claim.is_searched else world.name
    what = f"a {world.name}" if claim.kind.blueprint else what
    told = _listed(scenario.numbers)
    sentences = [
        f"The world is {'drawn from the prior for each run' if claim.prior else what}.",
        f"The agent is told {told}.{' It is also told the mean rewards.' * claim.says('known_rewards')}",
    ]
    if world.adversary:
        sentences.append(str(world.adversary))
    if claim.guarantee.is_offline:
        sentences.append((scenario.behaviour or UNIFORM).in_words(*world.mdp.rewards.shape))
    if claim.rewards:
        sentences.append("Rewards lie in [{:g}, {:g}].".format(*claim.rewards))
    if scenario.computed:
        sentences.append(f"The bound uses this world's {_listed(scenario.computed)}.")
    length = _length(scenario)
    if claim.claim == "best-policy":
        sentences.append(f"A run ends when the agent recommends a policy, or else at step {length:,}.")
    elif length < scenario.steps:
        sentences.append(f"A run is stopped after {count(length, 'step')}.")
    if scenario.patience and scenario.patience < scenario.stop:
        sentences.append(
            f"From step {scenario.patience:,} on, a run is stopped early if it is on course to stay below "
            "the bound F."
        )
    if scenario.statistic == "margin":
        sentences.append(
            "A run counts as a failure only if its losses exceed the bound by a margin that allows for "
            "random noise. The noise occasionally exceeds that margin, so this test allows a failure "
            f"probability of {1 + MARGIN_SHARE:g}·δ."
        )
    return " ".join(sentences)


def finding(run: Run, trace: AgentTrace, values: tuple[float, float] | None) -> str:
    """How a run ended. `values` are the agent's and the optimal one, for optimism."""
    scenario, step, measured = run.scenario, trace.steps[-1], trace.measured[-1]
    name, allowed = scenario.claim.claim, scenario.claim.slack * scenario.eps
    if name == "best-policy":
        return _recommendation(run, step)
    if name == "pessimism":
        return _final_policy(run, step, allowed)
    where = f"At step {step:,} the agent is in state {trace.states[-1]}"
    if values:
        both = "Its greatest Q-value there is {}, and V* is {}.".format(*apart(*values))
        return f"{where}. {both} {_excess(values[1] - values[0], 'too low', allowed)}".rstrip()
    if name == "accuracy":
        return (
            f"{where}. Its value there is compared with that of its greedy policy in the known-state MDP, "
            "which equals the true MDP on the state-action pairs that the agent marks as known and pays "
            f"the agent's own Q-value on the others. {_excess(measured, 'too high', allowed)}"
        ).rstrip()
    if name == "certificates":
        ratio = apart(measured, 1)[0]
        return (
            f"At step {step:,}, the L1 error of one pair's estimate is {ratio} times its confidence radius."
        )
    total, limit = apart(measured, float(f"{trace.limits[-1]:.8g}"))
    ending = "the mean over runs may be at most" if run.measure.averaged else "the limit is"
    return f"By step {step:,}, {_TOTALS.get(trace.quantity, trace.quantity)} {total}, and {ending} {limit}."


def _excess(amount: float, how: str, allowed: float) -> str:
    if amount <= 0:
        return ""
    excess, limit = apart(amount, allowed)
    return f"So its value is {excess} {how}, where the claim allows {limit}."


def _final_policy(run: Run, step: int, allowed: float) -> str:
    if not (facts := run.measure.facts()):
        return f"The run ended after {count(step, 'sample')}, before the agent had all of its data."
    claimed, actions, value = facts.values()
    own, true = apart(float(claimed), float(value))
    return (
        f"After {count(step, 'sample')}, the agent's greedy actions are, by state, {actions}. It "
        f"estimates the start state's value as {own}, and that policy is really worth {true}. "
        f"{_excess(float(claimed) - float(value), 'too high', allowed)}"
    ).rstrip()


def _recommendation(run: Run, step: int) -> str:
    bound = f" The bound is {number(run.scenario.bound, 7)} steps." * (run.scenario.bound < math.inf)
    if not (facts := run.measure.facts()):
        return f"After {count(step, 'step')} the agent has recommended nothing.{bound}"
    actions, loss = facts.values()
    what = "action" if run.scenario.claim.kind.has_one_state else "these actions, by state:"
    return (
        f"After {count(step, 'step')} the agent recommends {what} {actions}. "
        + "That policy is worth {} less than the best, and eps is {}.".format(
            *apart(float(loss), run.scenario.eps)
        )
        + bound
    )


def _length(scenario: Scenario) -> int:
    return statistics(scenario)[0].length(scenario)


def _listed(numbers: dict[str, float]) -> str:
    return series(
        [f"{name} = {value:{'d' if type(value) is int else 'g'}}" for name, value in numbers.items()]
    )


def untested(claim: AgentClaim, closest: Witness) -> str:
    """Why no scenario could have failed, and what would decide it."""
    longer = "Allow longer runs (a larger --budget, or --set steps=...)"
    if claim.claim in _NEVER_EXPOSED:
        return (
            f"{_NEVER_EXPOSED[claim.claim]}, so the runs that this budget allowed could not have refuted "
            f"the claim. {longer}, or choose settings under which the agent learns sooner."
        )
    if closest.bound is None:
        return (
            f"The bound {claim.bound} was negative, infinite or undefined, so there was nothing to test. "
            "Check the formula, and the ranges of its variables."
        )
    grid = (
        " In a continuous world the true values are approximate, so a step counts as a mistake only if "
        "its gap exceeds eps by twice their error. An agent that acts at random also needs a "
        "policy(state) method there."
    )
    return (
        "The bound was too large to test: in the runs that this budget allowed, not even the worst "
        "possible agent could have been shown to exceed it. In the closest scenario, the bound F was "
        f"{closest.bound:.4g}. {longer}, choose settings under which F is smaller, or check a condition "
        "that its proof rests on (--claim optimism or certificates)."
    ) + grid * (closest.world is None)


def not_tested(claim: AgentClaim) -> list[str]:
    others = "any worlds that the search did not try" if claim.is_searched else "other worlds"
    notes = [
        "This agent is a heuristic, so nobody has claimed that it has the guarantee that was checked."
    ] * claim.heuristic
    notes += [
        f"Settings outside the ranges covered, and {others}.",
        "Failures too rare to show in the runs made.",
    ]
    if (assumed := claim.assumptions) and assumed.shape in FREE_SHAPES and assumed.may_be_large:
        notes.append(
            f"Where n_states² × n_actions is over {MOST_DENSE:,}, any world but those of a few shapes."
        )
    if claim.claim == "pac-mdp":
        notes.append(
            "Mistakes that cannot be proved from a single run. They are detected only if the agent loses "
            "more in total than F mistakes could explain."
        )
    return notes
