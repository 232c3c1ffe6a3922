"""`kwikcheck.falsify`: a user's own property, on the engine."""

import copy
import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.checks import own_variations
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.check import Check, run
from kwikcheck.checks.engine.property import Lead, Origin, Property
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.checks.engine.session import Options, Workers
from kwikcheck.checks.engine.showing import parts_of, readable, restored
from kwikcheck.checks.engine.simple import SimpleProperty
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Witness
from kwikcheck.runtime.definitions import definitions
from kwikcheck.runtime.guard import IMPORT_TIMEOUT, Fault, breach, guarded
from kwikcheck.runtime.outputs import keeps_its_inputs
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import Subject, locate

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_NEEDED = {
    "scenarios": "a Hypothesis strategy, or a method that returns one",
    "allowed": "the failure probability that is claimed, or a method of the scenario that returns it",
    "run": "a method run(scenario, rng)",
}
_EXAMPLES_TO_SHRINK = 200  # in which Hypothesis may find a failure of its own, when `vary` found the first


@keeps_its_inputs
def falsify(
    claim: Any,
    *,
    params: Mapping[str, Any] | None = None,
    budget: str | float = "30s",
    seed: int = 0,
    alpha: float = 1e-6,
    jobs: int | None = None,
    scheduler: str | None = None,
    step_timeout: float = 30.0,
    progress: bool = True,
) -> CheckResult:
    """Try to refute a property of your own.

    `claim` is a class or an instance that fits `kwikcheck.Property`, "FILE.py:NAME" or "package.module:NAME".
    `params` go to a class's constructor. `budget` is a time ("30s") or a number of runs.

    A failure of the property's code is the verdict "error". A mistake in these arguments raises `UsageError`.
    """
    options = Options(budget, seed, alpha, step_timeout, progress)
    check = PropertyCheck(locate(claim, {}, "property"), {}, params or {}, options)
    with Pool(jobs, scheduler) as pool:
        pool.preload(__name__, "kwikcheck.checks.engine.warm_up")
        return run(check, pool)


@dataclass
class PropertyCheck(Check):
    kind = "falsify"
    variations = own_variations.variations
    _claim: "UsersProperty" = field(init=False)

    def declared(self, pool: Workers) -> Mapping[str, Any]:
        self._claim = UsersProperty(self.subject, Sealed(dict(self.params)))
        ((declared, self._claim.varies),) = pool.map(_declared, [(self._claim, self.options.step_timeout)])
        return dict(declared)

    def plan(self, declared: Mapping[str, Any]) -> tuple[dict[str, Any], list[Property[Any]]]:
        return {}, [self._claim]


@dataclass
class UsersProperty(SimpleProperty[Sealed]):
    source: Subject
    params: Sealed
    varies: bool = False

    @cached_property
    def own(self) -> Any:
        """The user's object, made anew for each task so that no task sees another's state."""
        warnings.filterwarnings("ignore", "Using `assume` outside")  # as it is in a confirming run
        loaded = self.source.load()
        if inspect.isclass(loaded):
            return loaded(**self.params.value)
        if self.params.value:
            raise UsageError(f"{self.source.name} is not a class, so it has no constructor for params.")
        return loaded

    @property
    def subject(self) -> Any:
        return type(self.own)

    def strategy(self) -> "SearchStrategy[Any]":
        from hypothesis.strategies import SearchStrategy

        given = self.own.scenarios
        strategy = given() if callable(given) else given
        if not isinstance(strategy, SearchStrategy):
            raise self._breach(
                f"scenarios must be {_NEEDED['scenarios']}, not {readable(strategy)}", "scenarios"
            )
        return strategy

    def scenarios(self) -> "SearchStrategy[Sealed]":
        return self.strategy().map(Sealed)

    def data(self, scenario: Sealed) -> Any:
        self.own  # noqa: B018 - the classes of a scenario may be defined beside it
        return scenario.value

    def allowed(self, scenario: Any) -> Any:
        allowed = self.own.allowed
        return allowed(scenario) if callable(allowed) else allowed

    def run(self, scenario: Any, rng: np.random.Generator) -> Any:
        return self.own.run(scenario, rng)

    def vary(self, scenario: Sealed, rng: np.random.Generator) -> Sealed:
        data = self.data(scenario)
        varied = self.own.vary(copy.deepcopy(data), rng)
        if varied is None and data is not None:
            raise self._breach("vary must return a scenario, but returned None", "vary")
        return Sealed(varied)

    def pilot(self, scenario: Sealed, seed: int, meter: Meter) -> Lead[Sealed]:
        if any(type(part).__module__.startswith("hypothesis.") for part in parts_of(self.data(scenario), 2)):
            cause = (
                "A scenario must be whole before it is run, so it cannot hold st.data(), st.randoms() or a "
                "strategy. Make draws that depend on each other with st.composite, and noise with rng"
            )
            raise self._breach(cause, "scenarios")
        lead = super().pilot(scenario, seed, meter)
        lead.origin = Origin(seed, _EXAMPLES_TO_SHRINK, ())
        return lead

    def restore(self, witness: Witness) -> Sealed:
        return Sealed(restored(witness, self.subject.__module__))

    def unrepeatable(self) -> Fault:
        return self._breach(super().unrepeatable().cause, "run")

    def _breach(self, cause: str, member: str) -> Fault:
        """At that method's line, or else at another's: a class itself has none."""
        members = [getattr(self.own, name, None) for name in (member, *_NEEDED)]
        return breach(cause, None, next(filter(inspect.isroutine, members), self.subject))


def _declared(task: tuple[UsersProperty, float]) -> tuple[dict[str, str], bool]:
    """In a worker: the code and numbers behind its `scenarios` and `allowed`, and whether it has `vary`."""
    from hypothesis.errors import HypothesisException

    claim, step_timeout = task
    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        for name, meaning in _NEEDED.items():
            if not hasattr(claim.own, name):
                raise claim._breach(f"{claim.source.name} needs `{name}`: {meaning}", name)
        try:
            claim.sample_scenario()
        except HypothesisException as error:
            raise claim._breach(
                f"No scenario can be drawn: {str(error).splitlines()[0].rstrip('.')}", "scenarios"
            ) from None
        code = definitions(claim.subject, ("scenarios", "allowed"))
        defaults = {
            name: each.default for name, each in inspect.signature(claim.subject.__init__).parameters.items()
        }
        given = defaults | claim.params.value | getattr(claim.own, "__dict__", {})
        declared = {name: repr(text) for name, text in code.items() if text}
        declared |= {f"{name} =": str(given[name]) for name in code if isinstance(given.get(name), Real)}
        if not code["scenarios"]:  # a notebook's class has no file to read
            allowed = claim.own.allowed
            declared = {
                "scenarios": repr(claim.strategy()),
                "allowed": "" if callable(allowed) else repr(allowed),
            }
        return declared, hasattr(claim.own, "vary")
