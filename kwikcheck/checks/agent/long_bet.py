"""Under a prior there is no world to search for, so much of the budget goes to one bet on long runs.

An agent that gets stuck in a few of the prior's worlds looks good in most pilot runs, so the search drops it.
"""

import math
from itertools import product

from kwikcheck.checks.agent import scenario as scenarios
from kwikcheck.checks.agent.target import AgentTarget, usage_of
from kwikcheck.checks.budget import Meter
from kwikcheck.checks.campaign import Attack
from kwikcheck.checks.confirmation import Confirmation
from kwikcheck.checks.engine.betting import runs_needed
from kwikcheck.checks.session import Session
from kwikcheck.checks.target import Lead

_SEARCH_SHARE = 0.3
_LENGTH_SHARE = 0.25  # of the longest run afforded, which leaves the bet over a hundred runs


def attack_prior(session: Session, attack: Attack, target: AgentTarget, allowance: float) -> None:
    campaign, account, pool = session.campaign, session.account, session.pool
    end = account.spent + allowance
    ((lead, meter),) = pool.map(_long_lead, [(target, campaign.fresh_seed(), account.timed)])
    account.charge(meter)
    attack.note([lead])
    if not lead.tested:
        campaign.attack([attack], end - account.spent)
        return
    bet = Confirmation(target, lead, campaign.fresh_seed())
    bet.open(campaign.alphas)  # the first share of alpha is the largest
    campaign.attack([attack], _SEARCH_SHARE * allowance)
    if attack.refutation:
        return

    def go_on() -> bool:
        campaign.report(f"confirming: {len(bet.outcomes)} long runs")
        return account.spent < end

    attack.confirmations.append(bet)
    bet.advance(pool, account, campaign.alphas, go_on)
    enough = len(bet.outcomes) >= runs_needed(bet.bet.mean, bet.bet.alpha)
    if enough and (attack.closest is None or usage_of(bet) > usage_of(attack.closest)):
        attack.closest = bet


def _long_lead(task: tuple[AgentTarget, int, bool]) -> tuple[Lead, Meter]:
    target, seed, timed = task
    genes, meter, problem = target.genes(), Meter(timed), target.problem
    wanted = min(_LENGTH_SHARE * problem.longest, problem.claim.settings["steps"][1])
    steps, stretch = min(
        product(genes["steps"], genes["stretch"]), key=lambda pair: abs(math.log(math.prod(pair) / wanted))
    )
    values = scenarios.modest(genes) | {"steps": steps, "stretch": stretch}
    lead = target.probe(values, seed, 1, meter)
    lead.values_of_genes, lead.run_cost = values, meter.spent
    return lead, meter
