import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from sklearn.neighbors import KNeighborsRegressor

from kwikcheck.errors import UsageError
from kwikcheck.planning.continuous import cell_states, corner_states, fitted_value_iteration
from kwikcheck.planning.forward import sparse_sampling, uct
from kwikcheck.planning.generative import look_ahead, sample_based_value_iteration
from kwikcheck.planning.grid import Grid
from kwikcheck.planning.mdp import NotConverged
from kwikcheck.worlds.control import make_world

GAMMA = 0.8


class Halving:
    """Action 0 halves the state and pays it; action 1 pays 0.6 and stops. V*(s) = max(0.6, s + γV*(s/2))."""

    n_actions, low, high = 2, np.array([0.0]), np.array([2.0])

    def simulate(self, states, actions, rng):
        return states / 2, np.where(actions == 0, states[:, 0], 0.6), actions == 1

    def value(self, state, depth=60):
        return max(0.6, state + GAMMA * self.value(state / 2, depth - 1)) if depth else 0.0


class Finite:
    def __init__(self):
        rng = np.random.default_rng(0)
        self.n_actions, self.laws, self.rewards = 2, rng.dirichlet(np.ones(3), (3, 2)), rng.random((3, 2))
        self.values = DiscreteDP(self.rewards, self.laws, GAMMA).solve("policy_iteration").v

    def simulate(self, states, actions, rng):
        following = (rng.random((len(states), 1)) > self.laws[states, actions].cumsum(axis=1)).sum(axis=1)
        return following, self.rewards[states, actions], np.zeros(len(states), dtype=bool)

    def q_values(self, depth):
        q_values = np.zeros((3, 2))
        for _ in range(depth):
            q_values = self.rewards + GAMMA * self.laws @ q_values.max(axis=1)
        return q_values


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("shape", [(2,), (5, 3), (4, 1, 3, 2, 6)])
def test_kuhn_weights_are_barycentric_within_one_cell(shape, rng):
    grid = Grid(shape, len(shape))
    points = np.vstack([rng.random((300, len(shape))), grid.points])
    points[:, np.array(shape) == 1] = 0.5
    corners, weights = grid.simplices(points)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == pytest.approx(1)
    assert np.einsum("ij,ijk->ik", weights, grid.points[corners]) == pytest.approx(points)
    assert (np.abs(np.diff(grid.coordinates[corners], axis=1)).sum(axis=2) == 1).all()


@pytest.mark.parametrize(("discretise", "accuracy"), [(corner_states, 2e-3), (cell_states, 2e-2)])
def test_discretisation_finds_the_closed_form(discretise, accuracy, rng):
    world, states = Halving(), np.linspace(0, 2, 37)[:, None]
    plan = discretise(world, 401, rng).solve(GAMMA)
    assert plan.value(states) == pytest.approx([world.value(s) for s in states[:, 0]], abs=accuracy)


def test_a_discretised_world_is_solved_as_quantecon_solves_it(rng):
    world = make_world("PuddleWorld")
    model = corner_states(world, 12, rng)
    laws = np.pad(model.mdp.transitions, ((0, 1), (0, 0), (0, 1)))
    laws[:, :, -1] = np.maximum(1 - laws.sum(axis=2), 0)
    expected = DiscreteDP(np.pad(model.mdp.rewards, ((0, 1), (0, 0))), laws, 0.95).solve("policy_iteration").v
    assert model.solve(0.95).value(Grid(12, 2).points) == pytest.approx(expected[:-1], abs=1e-6)


def test_planning_with_the_true_model_drives_mountain_car_home(rng):
    world = make_world("MountainCar")
    plan = corner_states(world, 100, rng, samples=1).solve(0.99)
    states = np.array([[-np.pi / 6, 0.0]])
    for _ in range(110):
        states, _, ended = world.simulate(
            states, look_ahead(world, plan.value, states, 0.99, rng).argmax(1), rng
        )
        if ended[0]:
            break
    assert ended[0]


def test_fitted_value_iteration_with_an_averager(rng):
    world, states = Halving(), np.linspace(0, 2, 401)[:, None]
    plan = fitted_value_iteration(world, states, KNeighborsRegressor(1), GAMMA, rng, samples=1)
    assert plan.value(states) == pytest.approx([world.value(s) for s in states[:, 0]], abs=1e-2)
    assert plan.error_bound <= 1e-3


def test_fitted_value_iteration_raises_when_it_diverges(rng):
    class Exaggerating:
        def fit(self, states, values):
            self.level = 100 * values.mean()

        def predict(self, states):
            return np.full(len(states), self.level)

    with pytest.raises(NotConverged):
        fitted_value_iteration(Halving(), np.array([[1.0]]), Exaggerating(), GAMMA, rng)


def test_sample_based_value_iteration_is_within_its_bound(rng):
    world = Finite()
    solution = sample_based_value_iteration(world, 3, GAMMA, rng, samples=50_000)
    assert np.abs(solution.values - world.values).max() < 0.01 < solution.error_bound < 0.2
    with pytest.raises(UsageError, match="reward_range"):
        sample_based_value_iteration(world, 3, GAMMA, rng, samples=5, reward_range=(0, 0.1))


def test_sparse_sampling_is_exact_without_noise_and_close_with_it(rng):
    world = Halving()
    search = sparse_sampling(world, [1.5], GAMMA, rng, depth=8, samples=1)
    assert search.q_values == pytest.approx([world.value(1.5, depth=8), 0.6])
    search = sparse_sampling(Finite(), 0, GAMMA, rng, depth=3, samples=40)
    assert search.q_values == pytest.approx(Finite().q_values(3)[0], abs=0.05)


def test_forward_planners_use_the_leaf_value(rng):
    options = {"depth": 1, "leaf_value": lambda states: 10 * states[:, 0]}
    expected = pytest.approx([1 + GAMMA * 5, 0.6])
    assert sparse_sampling(Halving(), [1.0], GAMMA, rng, samples=1, **options).q_values == expected
    assert uct(Halving(), [1.0], GAMMA, rng, rollouts=5, **options).q_values == expected


def test_uct_nears_the_best_value(rng):
    world = Finite()
    search, expected = (
        uct(world, 0, GAMMA, rng, depth=3, rollouts=4000, exploration=0.5),
        world.q_values(3)[0],
    )
    assert search.action == expected.argmax()
    assert search.q_values[search.action] == pytest.approx(expected.max(), abs=0.05)
    assert search.visits.min() > 1


def test_work_past_a_limit_is_refused(rng):
    with pytest.raises(UsageError, match="limit"):
        sparse_sampling(Halving(), [1.0], GAMMA, rng, depth=50, samples=5)
    with pytest.raises(UsageError, match="limit"):
        corner_states(make_world("PuddleWorld", n=8), 30, rng)


class Untidy(Halving):
    """Lists for bounds, and 0 or 1 for a termination."""

    low, high = [0], [2]

    def simulate(self, states, actions, rng):
        following, rewards, ended = super().simulate(states, actions, rng)
        return following, rewards.tolist(), ended.astype(int)


def test_a_simulator_may_give_lists_and_integers(rng):
    world = Untidy()
    search = sparse_sampling(world, [1.5], GAMMA, rng, depth=8, samples=1)
    assert search.q_values == pytest.approx([world.value(1.5, depth=8), 0.6])
    plan = corner_states(world, 401, rng).solve(GAMMA)
    assert plan.value([[1.5]]) == pytest.approx([world.value(1.5)], abs=2e-3)


@pytest.mark.parametrize("discretise", [corner_states, cell_states])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"high": [np.inf]}, "finite bounds"),
        ({"high": [0.0]}, "low < high"),
        ({"simulate": lambda states, actions, rng: (states * np.nan, actions, actions)}, "NaN"),
        ({"simulate": lambda states, actions, rng: (states, actions * np.nan, actions)}, "reward"),
        ({"simulate": lambda states, actions, rng: (states, states, actions)}, "shapes"),
    ],
)
def test_a_faulty_simulator_is_refused(discretise, fault, message, rng):
    world = Halving()
    vars(world).update(fault)
    with pytest.raises(UsageError, match=message):
        discretise(world, 5, rng)
