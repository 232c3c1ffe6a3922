"""The check of an agent, as the engine runs it."""

from collections.abc import Mapping
from typing import Any

from kwikcheck.agents.registry import AGENTS
from kwikcheck.checks.agent import sources, wording
from kwikcheck.checks.agent.claim import located, resolve
from kwikcheck.checks.agent.growth import fit_exponents
from kwikcheck.checks.agent.property import AgentProperty
from kwikcheck.checks.engine.check import Check
from kwikcheck.checks.engine.property import Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.errors import UsageError
from kwikcheck.results.check import Part


class AgentCheck(Check):
    kind = "check-agent"
    built_in = AGENTS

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
        claim = resolve(declared, self.asked, folder)
        world = claim.settings.get("world")
        is_lost = is_recorded and isinstance(world, str) and not sources.is_named(world)
        return claim.keywords(), [AgentProperty(self.subject, self.params, claim, is_lost)]

    def flags(self) -> list[str]:
        self.asked = {name: value for name, value in self.asked.items() if name != "heuristic"}
        return super().flags()

    def follow_up(self, session: Session, search: Search, part: Part) -> None:
        if isinstance(search.claim, AgentProperty) and search.claim.claim.big_o:
            part.exponents = fit_exponents(session, search.claim)
            part.summary = wording.growth(part.exponents)
