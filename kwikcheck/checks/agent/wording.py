"""Claims and findings about agents in plain words."""

from kwikcheck.checks.agent.behaviour import UNIFORM
from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.measure import MARGIN_SHARE
from kwikcheck.checks.agent.run import statistics
from kwikcheck.checks.agent.scenario import Scenario
from kwikcheck.results.check import Part, Witness
from kwikcheck.words import count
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
        _LIKELY + "at every step the agent's value is at most {eps} above its greedy policy's in the MDP "
        "that is true on known pairs",
        r"\Pr\left(\exists t:\ V_t(s_t) - V^{\pi_t}_{M_{K_t}}(s_t) > {eps}\right) \leq \delta",
        f"{_THEOREM_22}, condition 2",
    ),
    "surprises": (
        _LIKELY + "at most F = {bound} steps change Q or visit a pair that is not known",
        r"\Pr\left(|\{t : Q_{t+1} \neq Q_t \lor (s_t, a_t) \notin K_t\}| > F\right) \leq \delta",
        f"{_THEOREM_22}, condition 3, and Lemma 26",
    ),
    "certificates": (
        _LIKELY + "at every step each pair's estimated law is within its certificate, in L1",
        r"\Pr\left(\exists t, s, a:\ \|\hat{T}_t(s,a) - T(s,a)\|_1 > \varepsilon_t(s,a)\right) \leq \delta",
        "What the proof of Nouri 2011, Theorem 14 asks of its learner",
    ),
    "pac-mdp": (
        _LIKELY + "at most F = {bound} steps are mistakes: the agent's policy is eps or more below optimal",
        r"\Pr\left(|\{t : V^{\chi_t}(s_t) \leq V^*(s_t) - \varepsilon\}| > F\right) \leq \delta",
        "Nouri 2011, Definition 4",
    ),
    "best-policy": (
        _LIKELY + "the policy that the agent recommends is within eps of optimal at the start{in_time}",
        r"\Pr\left(V^* - V^{\hat{\pi}} > \varepsilon{late}\right) \leq \delta",
        "Even-Dar, Mannor and Mansour 2006",
    ),
    "pessimism": (
        _LIKELY
        + "after its samples, whatever fixed behaviour gathered them, the agent's greatest Q-value at "
        "the start is at most {eps} above the value of its greedy policy",
        r"\Pr\left(\max_a \hat{Q}(s_1, a) > V^{\hat{\pi}}(s_1) + {eps}\right) \leq \delta",
        "Jin, Yang and Wang 2021",
    ),
}
# family: (words, LaTeX, source)
_REGRETS = {
    "episodic": (
        "the sum over episodes of V* less the value of the episode's policy, averaged over the start,",
        r"\sum_k \left(V^* - V^{\pi_k}\right)",
        "Osband and Van Roy 2014",
    ),
    "average": (
        "steps times the optimal gain, less the rewards received,",
        r"T\rho^* - \sum_t r_t",
        "Jaksch, Ortner and Auer 2010",
    ),
}
_BANDIT_REGRET = (
    "the sum over steps of the best action's mean reward less that of the action taken",
    r"\sum_t \left(\max_a \mu(s_t, a) - \mu(s_t, a_t)\right)",
    "Lattimore and Szepesvári 2020",
)
_FAILURES = {
    "optimism": "optimism is lost",
    "accuracy": "the agent overrates its own policy",
    "certificates": "a certificate is wrong",
    "surprises": "surprises pass F = {bound:.6g}",
    "pac-mdp": "mistakes are shown to pass F = {bound:.6g}",
    "regret": "regret is shown to pass F = {bound:.6g}",
    "best-policy": "the recommended policy loses more than eps{late}",
    "pessimism": "the agent overrates its greedy policy by more than eps",
}
_NEVER_EXPOSED = {
    "optimism": "The agent's value never fell below V_max in a state where V* is above eps",
    "accuracy": "No pair ever became known",
    "certificates": "No certificate ever beat a blind guess",
    "best-policy": "The agent never recommended a policy in a world where one could lose more than eps",
    "pessimism": "The agent's value never rose above V_min where its policy's was eps below V_max",
}
_SHAPES = {
    "bandit": "a bandit",
    "ring": "a cycle of states with a bandit in each",
    "lock": "a combination lock: one action advances and the others go back to the start",
    "river": "a river: the pay is upstream, against a current",
    "jackpot": "a jackpot: one action reaches a paying state by a rare transition",
    "cliff": "a cliff: state 0 pays 1, and its actions differ in their chance of falling",
    "fork": "a fork: state 0 leads to states of which half pay",
    "maze": "a maze of certain moves",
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
        late = f", or none comes by step F = {scenario.bound:.6g}," * (scenario.bound < scenario.stop)
        when = "after" if claim.guarantee.is_offline else "within"
        return f"{where}, {_FAILURES[claim.claim].format(bound=scenario.bound, late=late)} {when} {steps}"
    if claim.claim == "regret":
        return f"{where}, mean regret over {steps} is above F"
    return (
        f"{where}, the mean of the losses over {steps} is more than F = {scenario.bound:.6g} mistakes explain"
    )


def description(scenario: Scenario) -> str:
    claim, world = scenario.claim, scenario.setting.world
    what = _SHAPES.get(world.name, "an MDP that the search made") if claim.is_searched else world.name
    what = f"a {world.name}" if claim.kind.blueprint else what
    told = _listed(scenario.numbers)
    sentences = [
        f"The world is {'drawn from the prior for each run' if claim.prior else what}.",
        f"The agent is told {told}{', and the rewards' * claim.says('known_rewards')}.",
    ]
    if world.adversary:
        sentences.append(str(world.adversary))
    if claim.guarantee.is_offline:
        sentences.append((scenario.behaviour or UNIFORM).in_words(*world.mdp.rewards.shape))
    if claim.rewards:
        sentences.append("Rewards lie in [{:g}, {:g}].".format(*claim.rewards))
    if scenario.computed:
        sentences.append(f"In this world {_listed(scenario.computed)}.")
    if (length := _length(scenario)) < scenario.steps:
        sentences.append(f"The first {length:,} steps are run." if length > 1 else "The first step is run.")
    if scenario.patience and scenario.patience < scenario.stop:
        sentences.append(f"From step {scenario.patience:,}, a run is ended once it will not reach F.")
    if scenario.statistic == "margin":
        sentences.append(
            f"Gaps must pass what the bound allows by a margin for luck, which can fail, so this test "
            f"allows {1 + MARGIN_SHARE:g}·δ."
        )
    return " ".join(sentences)


def _length(scenario: Scenario) -> int:
    return statistics(scenario)[0].length(scenario)


def _listed(numbers: dict[str, float]) -> str:
    return ", ".join(f"{name}={value:g}" for name, value in numbers.items())


def untested(claim: AgentClaim, closest: Witness) -> str:
    """Why no scenario could have failed, and what would decide it."""
    longer = "Allow longer runs (a larger --budget, or --set steps=...)"
    if claim.claim in _NEVER_EXPOSED:
        return (
            f"{_NEVER_EXPOSED[claim.claim]}, in the runs afforded, so the claim could not fail. "
            f"{longer}, or settings under which the agent learns sooner."
        )
    if closest.bound is None:
        return f"The bound {claim.bound} was negative, infinite or undefined, so it claimed nothing."
    grid = (
        " In a continuous world a gap must exceed eps by twice the error of the values, and "
        "an agent that draws random numbers needs policy(state)."
    )
    return (
        "Not even the worst agent could have been shown to pass the bound, in the runs afforded. "
        f"In the closest scenario F was {closest.bound:.4g}. {longer}, choose settings under which F is "
        "smaller, or check a condition that its proof rests on (--claim optimism or certificates)."
    ) + grid * (closest.world is None)


def not_tested(claim: AgentClaim) -> list[str]:
    others = "worlds that the search did not come upon" if claim.is_searched else "other worlds"
    notes = ["This agent is a heuristic: nobody promised the claim that was checked."] * claim.heuristic
    notes += [
        f"Settings outside the ranges covered, and {others}.",
        "Failures too rare to show in the runs made.",
    ]
    if claim.claim == "pac-mdp":
        notes.append("Mistakes that no single path proves, if F others could have lost as much.")
    return notes
