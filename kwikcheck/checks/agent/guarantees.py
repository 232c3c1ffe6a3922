"""The guarantees that an agent can claim, and the traits by which the search treats each."""

from dataclasses import dataclass

from kwikcheck.checks.agent.families import FAMILIES


@dataclass(frozen=True)
class Guarantee:
    families: tuple[str, ...]  # in which it has a meaning
    limits_total: bool = False  # of mistakes, regret or surprises, and so it needs a bound
    is_about_policy: bool = False  # the one that the agent ends with
    is_about_value: bool = False  # the agent's own, which must stay on one side of the truth
    has_ties: bool = False  # it is hardest to keep where actions lose just over eps
    is_offline: bool = False  # the search picks the actions

    @property
    def is_condition(self) -> bool:
        """Whether it limits an error in the agent's estimates, and so is strictest at the least eps."""
        return not (self.limits_total or self.has_ties)

    @property
    def takes_bound(self) -> bool:
        return not self.is_condition

    @property
    def is_about_actions(self) -> bool:
        """Whether it is scored on what the agent does or recommends, and not on its estimates."""
        return self.limits_total or self.is_about_policy


def _families(*criteria: str) -> tuple[str, ...]:
    return tuple(name for name, family in FAMILIES.items() if family.criterion in criteria)


_WITH_VALUES = _families("discounted", "episodic")
GUARANTEES = {
    "optimism": Guarantee(_WITH_VALUES, is_about_value=True),
    "pac-mdp": Guarantee(_WITH_VALUES, limits_total=True, has_ties=True),
    "regret": Guarantee(_families("episodic", "average"), limits_total=True),
    "accuracy": Guarantee(("discounted",)),
    "surprises": Guarantee(("discounted",), limits_total=True),
    "certificates": Guarantee(tuple(name for name, family in FAMILIES.items() if not family.is_bandit)),
    "best-policy": Guarantee(_WITH_VALUES, is_about_policy=True, has_ties=True),
    "pessimism": Guarantee(_WITH_VALUES, is_about_policy=True, is_about_value=True, is_offline=True),
}
