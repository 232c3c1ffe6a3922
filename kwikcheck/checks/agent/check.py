"""The check of an agent, as the engine runs it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kwikcheck.agents.registry import AGENTS
from kwikcheck.checks.agent import growth, sources
from kwikcheck.checks.agent.claim import located, resolve
from kwikcheck.checks.agent.diagnosis import variations
from kwikcheck.checks.agent.pacing import CostedStatement
from kwikcheck.checks.agent.property import AgentProperty
from kwikcheck.checks.engine.bound_check import BoundCheck
from kwikcheck.checks.engine.growth import Sweep, exponents_of, in_words
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.errors import UsageError
from kwikcheck.results.check import Part
from kwikcheck.runtime.budget import Budget

_MEASURING = 0.8  # of the budget, for a big-O claim


class AgentCheck(BoundCheck):
    kind = "check-agent"
    built_in = AGENTS
    variations = variations

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        asked, folder = dict(self.asked), self.subject.folder
        settings, prior = dict(asked.get("settings") or {}), asked.get("prior")
        is_recorded = "heuristic" in asked  # no option of the user's has that name
        if is_recorded and prior and ":" not in prior:
            raise UsageError(
                f"The prior {prior} has no file to import. Put it in one, and run the check again."
            )
        if prior is not None:
            asked["prior"] = located(prior, "prior", folder)
        if "world" in settings:
            settings["world"] = located(settings["world"], "world", folder)
        self.asked = asked | {"settings": settings}  # so that the command names them as the result does
        claim = resolve(*self.with_number(declared), folder)
        world = claim.settings.get("world")
        is_lost = is_recorded and isinstance(world, str) and not sources.is_named(world)
        kind = growth.BoundedAgent if claim.bound else AgentProperty
        seconds = math.inf if is_recorded else Budget.parse(self.options.budget).seconds
        return claim.keywords(), [kind(self.subject, self.params, claim, is_lost, seconds)]

    def decide(self, session: Session, searches: list[Search]) -> None:
        if isinstance(statement := searches[0].statement, CostedStatement):
            seconds = statement.seconds_to_search(session.budget.seconds, session.total.pace)
            session.budget = replace(session.budget, seconds=seconds)
        super().decide(session, searches)

    def flags(self) -> list[str]:
        self.asked = {name: value for name, value in self.asked.items() if name != "heuristic"}
        return super().flags()

    def sweeps(self, session: Session, claim: AgentProperty, budget: Budget) -> list[Sweep]:
        names = [name for name in growth.VARIABLES if name != "eps" or claim.claim.has_ties]
        return growth.sweeps(
            session, claim, budget, names, claim.claim.claim == "regret" and "eps" not in names
        )

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        if isinstance(claim := search.claim, growth.BoundedAgent) and claim.claim.big_o:
            used = {"steps" if name == "episodes" else name for name in claim.claim.formula().names}
            used -= {"n_actions"}  # with many actions, the runs afforded show little but burn-in
            sweeps = growth.sweeps(session, claim, session.budget * _MEASURING, used)
            part.exponents = exponents_of(session, sweeps, claim)
            part.summary += f" {in_words(part.exponents)}"
