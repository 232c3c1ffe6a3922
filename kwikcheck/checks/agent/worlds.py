"""How the search draws, changes and simplifies a family's worlds.

A *draft* is what a world is made from: a design, or else the world itself. Every change returns a draft that
meets the claim's assumptions. A change that a kind of world has no room for returns it as it was.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from kwikcheck.checks.agent import sources
from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.noise import RandomPair
from kwikcheck.checks.agent.scenario import Rebuilt, Setting
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.planning.deadline import require_time
from kwikcheck.worlds.featured.blueprint import Blueprint
from kwikcheck.worlds.finite import mutation, shapes, simplifying
from kwikcheck.worlds.finite.assumptions import FREE_SHAPES, Assumptions
from kwikcheck.worlds.finite.tables import Tables

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Draft = Any
Change = Callable[[Setting], Draft]

_USUAL_HORIZON = 20
_MODEST_DESIGN = shapes.Design("random", 2, 2, 0.7, 0.5, 0.3, 1.0, "bernoulli", "shuffled", 0)


@dataclass(frozen=True)
class Worlds:
    """Those that a user gives, by name, as a strategy or as a prior. They are never changed."""

    claim: AgentClaim

    is_free: ClassVar[bool] = False  # whether `narrowed` and `noisiest` do anything
    can_move_coin: ClassVar[bool] = False

    @property
    def can_slow(self) -> bool:
        return False

    def strategy(self) -> "SearchStrategy[Draft]":
        return sources.given_worlds(self.claim)

    def modest(self, **chosen: Any) -> Draft:
        """A small, plain one. `chosen` may name its sizes, and the `shape` and `gap` that it should have."""
        from kwikcheck.checks.engine.drawing import examples_of

        return examples_of(self.strategy(), 1)[0]

    def setting(self, draft: Draft, gamma: float | None, horizon: int | None) -> Setting:
        require_time()
        world, design = self._built(draft)
        if self.claim.is_episodic:
            horizon = horizon or world.horizon or min(_USUAL_HORIZON, self.claim.settings["steps"][1])
        return Setting(Sealed(sources.with_rewards(self.claim, world)), gamma, horizon, design)

    def mutated(self, setting: Setting, rng: np.random.Generator) -> Draft:
        """One random change, at any scale."""
        return setting.draft

    def narrowed(self, setting: Setting, most: float) -> Draft:
        """The gaps are brought down, until no action loses more than about `most`."""
        return setting.draft

    def scaled(self, setting: Setting, factor: float) -> Draft:
        """Every gap is multiplied by this, if there is room."""
        return setting.draft

    def noisiest(self, setting: Setting) -> Draft:
        return setting.draft

    def spread(self, setting: Setting) -> Draft:
        """With the noisiest moves."""
        return setting.draft

    def quietened(self, setting: Setting) -> Draft:
        """Only the start's best action has a noisy reward."""
        return setting.draft

    def crowded(self, setting: Setting) -> Draft:
        """As many actions as are allowed, each a close rival of the best."""
        return setting.draft

    def trimmed(self, setting: Setting) -> Draft:
        """Without states that no run can be in, which only widen an agent's bonus and its bound."""
        return setting.draft

    def slowed(self, setting: Setting, factor: float) -> Draft:
        """Every move is made so many times less often."""
        return setting.draft

    def with_coin(self, setting: Setting, coin: RandomPair, chance: float) -> Draft:
        """That pair's second outcome gets this chance."""
        return setting.draft

    def simplifications(self, setting: Setting) -> Sequence[Sequence[Change]]:
        """For each aspect, its changes, the boldest first."""
        return []

    def _built(self, draft: Draft) -> tuple[Any, Any]:
        """The world, and its design if it has one."""
        return draft, None


@dataclass(frozen=True)
class ShapedWorlds(Worlds):
    """One named shape, of which the numbers vary."""

    assumed: Assumptions

    def strategy(self) -> "SearchStrategy[Draft]":
        from kwikcheck.worlds.finite.strategies import designs

        return designs(self.assumed)

    def modest(self, **chosen: Any) -> Draft:
        return _modest_design(self.assumed, chosen)

    def mutated(self, setting: Setting, rng: np.random.Generator) -> Draft:
        return mutation.mutated_design(setting.design, self.assumed, rng)

    def simplifications(self, setting: Setting) -> Sequence[Sequence[Change]]:
        return _smaller(setting.design, self.assumed)

    def _built(self, draft: Draft) -> tuple[Any, Any]:
        return shapes.build(draft, self.assumed.communicating), draft


@dataclass(frozen=True)
class TabularWorlds(Worlds):
    """Any MDP: the search edits its tables. A large one is a design, of which only the numbers vary."""

    assumed: Assumptions

    is_free = can_move_coin = True

    @property
    def can_slow(self) -> bool:
        return self.assumed.any_moves

    def strategy(self) -> "SearchStrategy[Draft]":
        from kwikcheck.worlds.finite.strategies import searched_drafts

        return searched_drafts(self.assumed)

    def modest(self, **chosen: Any) -> Draft:
        return _modest_design(self.assumed, chosen)

    def setting(self, draft: Draft, gamma: float | None, horizon: int | None) -> Setting:
        setting, order = super().setting(draft, gamma, horizon), self.assumed.order
        return _in_order(setting, order) if order in ("first", "last") else setting

    def mutated(self, setting: Setting, rng: np.random.Generator) -> Draft:
        if setting.design:
            return mutation.mutated_design(setting.design, self.assumed, rng)
        return mutation.mutated(setting.world, self.assumed, rng, setting.horizon)

    def narrowed(self, setting: Setting, most: float) -> Draft:
        span = setting.world.reward_span
        edit = partial(
            mutation.narrow_gaps, setting.truth.gaps[0] / span, most / span, self.assumed.any_moves
        )
        return self._edited(edit, setting)

    def noisiest(self, setting: Setting) -> Draft:
        return self._edited(mutation.make_noisiest, setting)

    def spread(self, setting: Setting) -> Draft:
        return self._edited(mutation.spread_moves, setting) if self.assumed.any_moves else setting.draft

    def scaled(self, setting: Setting, factor: float) -> Draft:
        return self._edited(partial(mutation.scale_gaps, factor), setting)

    def quietened(self, setting: Setting) -> Draft:
        return self._edited(partial(mutation.quieten_others, int(setting.truth.gaps[0, 0].argmin())), setting)

    def crowded(self, setting: Setting) -> Draft:
        n_states, n_actions = setting.world.mdp.rewards.shape
        most = min(self.assumed.n_actions[1], max(shapes.MOST_DENSE // n_states**2, n_actions))
        edit = partial(mutation.add_rivals, setting.truth.gaps[0], most)
        return self._edited(edit, setting)

    def trimmed(self, setting: Setting) -> Draft:
        edit = partial(simplifying.clear_unreached, self.assumed.n_states[0], setting.horizon)
        return self._edited(edit, setting)

    def slowed(self, setting: Setting, factor: float) -> Draft:
        return self._edited(partial(mutation.slow_down, factor), setting)

    def with_coin(self, setting: Setting, coin: RandomPair, chance: float) -> Draft:
        return self._edited(partial(_set_coin, coin, chance), setting)

    def simplifications(self, setting: Setting) -> Sequence[Sequence[Change]]:
        if setting.design:
            return _smaller(setting.design, self.assumed)
        edits = simplifying.simplifications(setting.world, self.assumed, setting.horizon)
        return [[partial(self._edited, edit) for edit in aspect] for aspect in edits]

    def _edited(self, edit: simplifying.Edit, setting: Setting) -> Draft:
        if setting.world.mdp.sparse:
            return setting.draft
        edit(tables := Tables.of(setting.world))
        return self.assumed.world(tables)

    def _built(self, draft: Draft) -> tuple[Any, Any]:
        if not isinstance(draft, shapes.Design):
            return draft, None
        return self.assumed.built(draft), draft if draft.is_large else None


@dataclass(frozen=True)
class FeaturedWorlds(Worlds):
    """Those of a family with features: the search edits their blueprints."""

    blueprint: type[Blueprint]

    is_free = True

    def strategy(self) -> "SearchStrategy[Draft]":
        return self.blueprint.strategy(self.claim.settings)

    def modest(self, **chosen: Any) -> Draft:
        """The shape is only a seed. There are two dimensions if there may be, so that actions differ."""
        options = {name: values[0] for name, values in self.blueprint.options(self.claim.settings).items()}
        options |= (
            {"dim": min(max(options["dim"], 2), self.claim.settings["dim"][1])} if "dim" in options else {}
        )
        options |= {name: kind.usual_style for name, kind in self.blueprint.arrays().items()}
        draft = self.blueprint.drawn(len(chosen.get("shape", "")), **options | chosen)
        if "gap" not in chosen:
            return draft
        setting = self.setting(draft, None, int(self.claim.settings["horizon"][0]))
        return self.narrowed(setting, chosen["gap"] * setting.truth.gaps.max())

    def setting(self, draft: Draft, gamma: float | None, horizon: int | None) -> Setting:
        if not horizon or max(getattr(draft, name).size for name in draft.arrays()) <= shapes.MOST_DENSE:
            return super().setting(draft, gamma, horizon)
        return Setting(Rebuilt(partial(_world_of, self.claim, draft)), gamma, horizon, draft)

    def mutated(self, setting: Setting, rng: np.random.Generator) -> Draft:
        return setting.design.mutated(self.claim.settings, rng)

    def narrowed(self, setting: Setting, most: float) -> Draft:
        gaps = setting.truth.gaps[0]
        return (
            setting.design.blended(most / np.maximum(gaps, most), gaps.argmin(axis=1))
            if most
            else setting.draft
        )

    def scaled(self, setting: Setting, factor: float) -> Draft:
        gaps = setting.truth.gaps[0]
        return setting.design.blended(np.full(gaps.shape, factor), gaps.argmin(axis=1))

    def crowded(self, setting: Setting) -> Draft:
        """The rivals are those of the first state."""
        gaps, most = setting.truth.gaps[0, 0], self.claim.settings["n_actions"][1]
        rival = np.argsort(gaps, kind="stable")[:2][-1]
        return setting.design.taken("n_actions", [*[rival] * (most - len(gaps)), *range(len(gaps))])

    def simplifications(self, setting: Setting) -> Sequence[Sequence[Change]]:
        aspects = setting.design.simplifications(self.claim.settings)
        return [[partial(_redesigned, edit) for edit in aspect] for aspect in aspects]

    def _built(self, draft: Draft) -> tuple[Any, Any]:
        return draft.world(), draft


def worlds_of(claim: AgentClaim) -> Worlds:
    if claim.kind.blueprint and claim.is_searched:
        return FeaturedWorlds(claim, claim.kind.blueprint)
    if (assumed := claim.assumptions) is None:
        return Worlds(claim)
    return (TabularWorlds if assumed.shape in FREE_SHAPES else ShapedWorlds)(claim, assumed)


def _modest_design(assumed: Assumptions, chosen: dict[str, Any]) -> shapes.Design:
    sizes = {name: getattr(assumed, name)[0] for name in ("n_states", "n_actions")}
    pinned = {name: value for name in shapes.LADDERS if (value := getattr(assumed, name, None))}
    return replace(_MODEST_DESIGN, **sizes | chosen | pinned)


def _world_of(claim: AgentClaim, design: Blueprint) -> Any:
    require_time()
    return sources.with_rewards(claim, design.world())


def _redesigned(edit: Callable[[Blueprint], Blueprint], setting: Setting) -> Blueprint:
    return edit(setting.design)


def _smaller(design: shapes.Design, assumed: Assumptions) -> Sequence[Sequence[Change]]:
    return [
        [
            partial(_resized, name, size)
            for size in range(getattr(assumed, name)[0], getattr(design, name))[:9]
        ]
        for name in ("n_states", "n_actions")
    ]


def _resized(name: str, size: Any, setting: Setting) -> shapes.Design:
    design: shapes.Design = setting.design
    return replace(design, **{name: size})


def _set_coin(coin: RandomPair, chance: float, tables: Tables) -> None:
    (_, first), (_, second) = coin.outcomes
    if first == second:
        tables.rewards[coin.state, coin.action] = chance
    else:
        tables.transitions[coin.state, coin.action, [first, second]] = 1 - chance, chance


def _in_order(setting: Setting, order: str) -> Setting:
    """Each state's best action, at an episode's first step, is moved to the first place or the last."""
    n_actions, best = setting.world.mdp.n_actions, setting.truth.gaps[0].argmin(axis=1)
    turn = best[:, None] + (order == "last")
    return replace(
        setting, sealed=Sealed(setting.world.with_actions((np.arange(n_actions) + turn) % n_actions))
    )
