"""An agent's claim: what it declares, overridden by what the user asks for, and checked for sense."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from kwikcheck.bounds.catalogue import lookup
from kwikcheck.bounds.formula import Formula
from kwikcheck.bounds.reading import entries_in, is_order, parse_bound
from kwikcheck.checks.agent.families import FAMILIES, SIZES, Family
from kwikcheck.checks.agent.guarantees import GUARANTEES, Guarantee
from kwikcheck.checks.engine.claims import choice, merge
from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.subject import Subject, locate
from kwikcheck.settings import Range, parse_range
from kwikcheck.worlds.featured.contexts import RULES
from kwikcheck.worlds.finite.assumptions import Assumptions
from kwikcheck.worlds.finite.shapes import LADDERS

OVER = ("run", "expectation", "prior")
_OF_THE_TRUTH = ("diameter", "gap", "inverse_gaps")
COMPUTED = (*_OF_THE_TRUTH, "eluder_dim")  # for a bound, from each world; see `Setting`

_RANGES: dict[str, Range] = {"eps": (0.01, 1.0), "delta": (0.001, 0.5), "steps": (1, 10**8)}
_IN_BOUNDS = {"discounted": ("v_max",), "episodic": ("episodes", "v_max"), "average": ("diameter",)}
_LIMITS: dict[str, Range] = {
    "n_states": (1, 500),
    "n_actions": (1, 100),
    "eps": (0, 1e6),
    "delta": (1e-100, 0.9),
    "gamma": (0, 0.9999),
    "steps": (1, 1e12),
    "slack": (0, 100),
    "rewards": (-1e6, 1e6),
}
_MOST_VALUES = 5_000_000  # optimal Q-values of one world
_MOST_STATES_FOR_DIAMETER = 100
_CHOICES = {
    "known_rewards": ("false", "true"),
    "keeps_plans": ("false", "true"),
    "contexts": tuple(RULES),
    **{name: LADDERS[name] for name in ("reward_noise", "shape", "order")},
}
_DEPENDS_ON = {"family": ("settings", "bound", "over", "prior"), "claim": ("bound", "over", "prior")}


@dataclass(frozen=True)
class AgentClaim:
    """An agent's guarantee. An agent may declare one, as a dict of these keys, as its `claim`."""

    family: str
    claim: str
    over: str = "run"
    bound: str | None = None
    prior: Subject | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # a range for each number
    heuristic: bool = False

    @property
    def kind(self) -> Family:
        return FAMILIES[self.family]

    @property
    def rewards(self) -> Range | None:
        """Their range, if one was set."""
        return self.settings.get("rewards")

    @property
    def big_o(self) -> bool:
        return is_order(self.bound or "")

    @property
    def slack(self) -> float:
        """Optimism and accuracy may be off by this share of eps."""
        return float(self.settings.get("slack", (1.0,))[-1])

    @property
    def is_episodic(self) -> bool:
        return self.kind.criterion == "episodic"

    @property
    def guarantee(self) -> Guarantee:
        return GUARANTEES[self.claim]

    @property
    def has_ties(self) -> bool:
        """A regret bound with a term such as eps·T forgives smaller losses, as a PAC claim does."""
        forgives = self.claim == "regret" and self.bound is not None and "eps" in self.formula().names
        return self.guarantee.has_ties or forgives

    @property
    def is_searched(self) -> bool:
        """Whether the search makes the worlds."""
        return "n_states" in self.settings

    @property
    def assumptions(self) -> Assumptions | None:
        """None unless the search makes the worlds, as plain tables."""
        if self.kind.blueprint or not self.is_searched:
            return None
        given = {name: self.settings.get(name) for name in (*SIZES, "shape", "order", "reward_noise")}
        given |= {"shape": "bandit"} if self.kind.has_one_state else {}
        return Assumptions(**given, communicating=self.family == "average")  # type: ignore[arg-type]

    def says(self, setting: str) -> bool:
        return self.settings.get(setting) == "true"

    def keywords(self) -> dict[str, Any]:
        """As plain data, which `resolve` takes back."""

        def plain(value: Any) -> Any:
            if isinstance(value, Subject):
                return value.reference or value.name
            return list(value) if isinstance(value, tuple) else value

        settings = {name: plain(value) for name, value in self.settings.items()}
        return vars(self) | {"prior": plain(self.prior), "settings": settings}

    def formula(self) -> Formula:
        """The bound, in the spec's names. For a big-O claim, what stands inside the O."""
        return _formula(self.family, str(self.bound).strip())


@lru_cache(maxsize=8)
def _formula(family: str, text: str) -> Formula:
    kind = FAMILIES[family]
    names = [*_RANGES, *kind.ranges, *_IN_BOUNDS[kind.criterion], "gap", "inverse_gaps"]
    return parse_bound(text, [*names, *kind.in_bounds])


def resolve(declared: Mapping[str, Any], asked: Mapping[str, Any], folder: str | None = None) -> AgentClaim:
    keys = [each.name for each in fields(AgentClaim)] + ["eps", "delta"]
    choices = {"family": tuple(FAMILIES), "claim": tuple(GUARANTEES), "over": OVER}
    merged = merge(declared, asked, whose="agent", keys=keys, choices=choices, depends_on=_DEPENDS_ON)
    for name in ("family", "claim"):
        if name not in merged:
            raise UsageError(f"Name the {name} with --{name}: {', '.join(choices[name])}.")
    family, claim = merged["family"], merged["claim"]
    if family not in (guarantee := GUARANTEES[claim]).families:
        fitting = ", ".join(name for name, each in GUARANTEES.items() if family in each.families)
        raise UsageError(
            f"The claim {claim} goes with --family {' or '.join(guarantee.families)}, not {family}. "
            f"That family's claims are {fitting}."
        )
    over = _over(merged, asked)
    if over != "run" and claim != "regret":
        raise UsageError(f"--over {over} goes with --claim regret.")
    if (over == "prior") != ("prior" in merged):
        raise UsageError("--over prior and --prior FILE.py:NAME go together.")
    if guarantee.limits_total and "bound" not in merged:
        raise UsageError(f"The claim {claim} needs --bound, such as --bound '10*n_states*n_actions/eps**2'.")
    if "bound" in merged and not guarantee.takes_bound:
        bounded = ", ".join(name for name, each in GUARANTEES.items() if each.takes_bound)
        raise UsageError(f"The claim {claim} takes no --bound; these do: {bounded}.")
    prior = located(merged["prior"], "prior", folder) if "prior" in merged else None
    settings = _settings(family, merged["settings"], prior is not None, folder)
    has_contexts = "contexts" in FAMILIES[family].settings and "n_states" in settings
    if guarantee.is_about_policy and has_contexts and settings.setdefault("contexts", "random") != "random":
        raise UsageError(f"The claim {claim} is about a policy's mean value, so its contexts are random.")
    resolved = AgentClaim(
        family=family,
        claim=claim,
        over=over,
        bound=str(merged["bound"]) if "bound" in merged else None,
        prior=prior,
        settings=settings,
        heuristic=bool(merged.get("heuristic")),
    )
    if resolved.bound is not None and (changing := resolved.formula().names & set(_OF_THE_TRUTH)) and prior:
        raise UsageError(f"Under a prior {min(changing)} changes from run to run, so a bound cannot use it.")
    is_wide = settings.get("n_states", (1, 1))[1] > _MOST_STATES_FOR_DIAMETER
    if is_wide and resolved.bound is not None and "diameter" in resolved.formula().names:
        raise UsageError(
            f"With diameter in the bound, n_states must be at most {_MOST_STATES_FOR_DIAMETER}: "
            "each world is solved once for every state to find it."
        )
    return resolved


def located(given: Any, what: str, folder: str | None = None) -> Any:
    """A world's name as it is, and anything else as a `Subject`."""
    is_name = what == "world" and isinstance(given, str) and ":" not in given
    return given if is_name else locate(given, {}, what, folder)


def _over(merged: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
    """A bound on a mean says nothing of one run, and one under a prior says nothing of one world."""
    over: str = merged.get("over", "prior" if "prior" in merged else "run")
    bound = str(merged.get("bound", "")).strip()
    entries = [lookup(name) for name in entries_in(bound) if not lookup(name).order]
    entry = max(entries, key=lambda each: OVER.index(each.over), default=None)
    if merged["claim"] != "regret" or not entry or OVER.index(entry.over) <= OVER.index(over):
        return over
    is_chosen = (merged if asked.get("bound") is None else asked).get("over") is not None
    if is_chosen and bound != entry.name:  # a formula such as ucb1.regret/delta is a claim of its own
        return over
    if entry.over == "prior":
        raise UsageError(
            f"{entry.name} bounds the mean regret over the agent's own prior, and a correct agent may "
            "exceed it in a single world. Name that prior with --prior FILE.py:NAME."
        )
    if is_chosen:
        raise UsageError(
            f"{entry.name} bounds the expected regret, and a correct agent may exceed it in a single run. "
            f"Use --over expectation, or a bound that holds for a run, such as '{entry.name}/delta'."
        )
    return entry.over


def _settings(family: str, given: dict[str, Any], has_prior: bool, folder: str | None) -> dict[str, Any]:
    kind, sized_elsewhere = FAMILIES[family], has_prior or "world" in given
    of_world = kind.ranges.keys() - {"gamma", "horizon"} if sized_elsewhere else set()
    if clash := given.keys() & of_world:
        raise UsageError(f"{min(clash)} comes from the world or the prior. A named world takes size=N.")
    if has_prior and "world" in given:
        raise UsageError("Give a prior or a world, not both.")
    settings: dict[str, Any] = _RANGES | {
        name: it for name, it in kind.ranges.items() if name not in of_world
    }
    known = [*settings, "slack", "world", *["size"] * ("world" in given)]
    known += [
        name for name in kind.settings if not (sized_elsewhere and name in ("shape", "order", "contexts"))
    ]
    if "world" in given and not kind.is_bandit:
        settings.pop("horizon", None)  # unless one is given, the world's own
    for name, value in given.items():
        if name not in known:
            raise unknown(f"setting for the {family} family:", name, known)
        if name in _CHOICES:
            settings[name] = choice(name, value, _CHOICES[name])
        elif name == "world":
            settings[name] = located(value, "world", folder)
        else:
            settings[name] = parse_range(name, value, kind.limits.get(name) or _LIMITS.get(name))
    if kind.blueprint and not sized_elsewhere:
        kind.blueprint.require_room(settings)
    if "rewards" in settings and not settings["rewards"][0] < settings["rewards"][1]:
        raise UsageError(f"rewards must be a range such as -1..1, not {given['rewards']}.")
    if family == "average" and settings.get("shape") == "bandit" and "n_states" not in given:
        settings["n_states"] = (1, 1)  # any others could not be reached
    if "horizon" in settings:  # an episode must fit in a run
        (shortest, longest), steps = settings["horizon"], settings["steps"][1]
        if shortest > steps:
            raise UsageError(
                f"An episode has {shortest} steps, which is more than the {steps} that steps allows."
            )
        settings["horizon"] = (shortest, min(longest, steps))
        values = math.prod(settings.get(name, (1, 1))[1] for name in ("horizon", *SIZES))
        if values > _MOST_VALUES:
            raise UsageError(
                f"horizon × n_states × n_actions must be at most {_MOST_VALUES:,}, not {values:,}."
            )
    return settings
