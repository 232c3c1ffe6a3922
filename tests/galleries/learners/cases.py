"""A world and inputs for each broken learner that break it, and for each tight one that leave no slack."""

import numpy as np

from . import factored, finite, linear, lipschitz, rkhs, tabular
from .by_hand import Case


def dice(law, inputs, runs=20, **spec):
    """A tabular world with the same law at every pair."""
    law = np.array(law, dtype=float)
    return Case({"n_states": len(law), "n_actions": 1, "delta": 0.05} | spec, lambda s, a: law, inputs, runs)


def world(truth, inputs, runs=20, **spec):
    """A continuous world. Inputs are points, for action 0, or (point, action), or functions."""
    inputs = [(point, 0) if isinstance(point, np.ndarray) else point for point in inputs]
    dim = len(inputs[0][0])
    defaults = {"dim": dim, "out_dim": dim, "n_actions": 1, "delta": 0.05, "noise": "gaussian"}
    defaults |= {"noise_sd": 0.1, "lipschitz": 1.0, "norm_bound": 1.0, "lengthscale": 0.1}
    return Case(defaults | spec, truth, inputs, runs)


def flat(dim, steps, runs, action=0, level=0.5, **spec):
    """A constant mean, and one input repeated."""
    return world(lambda s, a: np.full(dim, level), [(np.eye(dim)[0], action)] * steps, runs, **spec)


def needles(height, eps):
    """Eight hypotheses: the truth is 0 everywhere, and each other is `height` at one state."""
    hypotheses = height * np.eye(8)[:, 1:, None]
    spec = {"hypotheses": hypotheses, "n_hypotheses": 8, "n_states": 7, "n_actions": 1}
    return Case(spec | {"delta": 0.05, "eps": eps}, lambda s, a: 0.0, [(state, 0) for state in range(7)])


def points(*rows):
    return list(np.array(rows, dtype=float))


def identity(state, action):
    return state


def bump(state, action):
    """The kernel at the origin, whose norm is 1, in every output."""
    return np.full(len(state), np.exp(-state @ state / (2 * 0.1**2)))


def worst_of(inputs):
    """Asks again about the input that had the largest error when `inputs` were last swept."""
    return lambda errors: inputs[np.argmax(errors[-len(inputs) :])]


FAIR, ONE_PAIR = [0.5, 0.5], [(0, 0)]
BOTH_STATES = [(0, 0), (1, 0)]
EIGHT_PAIRS = [(state, action) for state in range(2) for action in range(4)]
AXES = [(np.ones(1), action) for action in range(4)]
NOISELESS = {"noise": "none", "noise_sd": 0.0}
OWN_PARENT = [[[output] for output in range(6)]]
TWO_BY_TWO = {"n_states": 2, "n_actions": 4, "delta": 0.05}

INACCURATE = {
    tabular.SubsamplesAndScalesUp: dice(FAIR, ONE_PAIR * 60, 100),
    tabular.WeissmanForAdaptiveInputs: dice(
        FAIR, [*EIGHT_PAIRS * 4, worst_of(EIGHT_PAIRS)], 400, n_actions=4, delta=0.3
    ),
    tabular.TotalVariationRadiusForL1: dice(FAIR, ONE_PAIR * 20, 200),
    tabular.WeissmanWithoutStates: dice([1 / 30] * 30, ONE_PAIR * 30),
    tabular.LaplaceSmoothing: dice(np.eye(30)[0], ONE_PAIR * 30),
    tabular.HalfPrecisionCounts: dice([0.8, 0.2], ONE_PAIR * 4000, 5),
    tabular.FourthActionSharesCounts: Case(
        TWO_BY_TWO, lambda s, a: np.eye(2)[a % 2], [(0, 0)] * 10 + [(0, 3)]
    ),
    tabular.Wald: dice([0.99, 0.01], ONE_PAIR * 31),
    tabular.BernsteinWithoutRangeTerm: dice([0.99, 0.01], ONE_PAIR * 31),
    tabular.CoinWithoutRoot: dice(FAIR, ONE_PAIR * 300),
    tabular.KnownTooSoon: dice(FAIR, ONE_PAIR * 260, eps=0.04),
    lipschitz.AssumesUniformNoise: flat(6, 5, 300, noise="bounded", noise_bound=0.1, delta=0.1),
    lipschitz.NoiseTenPercentShort: flat(6, 2, 1000),
    lipschitz.ForgetsBias: world(identity, points([0], [0.2]), noise_sd=0.01),
    lipschitz.NoiseOfOneOutput: flat(6, 2, 50),
    lipschitz.SquaredRadiusForL2: flat(1, 2, 50),
    lipschitz.PlainRadiusForL2Squared: flat(6, 2, 50, noise_sd=1.0),
    lipschitz.TotalVariationForL1: flat(1, 10, 100),
    lipschitz.RateNeverBelowAThousandth: flat(6, 5000, 24, delta=0.01),
    lipschitz.DeltaFlooredAtOnePercent: flat(1, 2, 2500, delta=0.001),
    lipschitz.IgnoresDeltaOfTheCall: Case(**vars(flat(1, 2, 50, delta=0.5)) | {"asked_delta": 0.01}),
    lipschitz.ThirdActionCountsTwice: flat(6, 2, 100, action=2, n_actions=3),
    lipschitz.NoUnionOverActions: world(identity, AXES * 2, 300, n_actions=4),
    lipschitz.SlopeTenPercentShort: world(identity, points([0], [1]), **NOISELESS),
    lipschitz.LargestCoordinateDistance: world(identity, points([0, 0], [1, 1]), **NOISELESS),
    factored.NoUnionOverOutputs: flat(6, 2, 200, parents=OWN_PARENT),
    factored.LargestRadiusForL2: flat(6, 2, 100, parents=OWN_PARENT),
    factored.ParentsOfTheFirstAction: world(
        lambda s, a: s[::-1] if a else s,
        [(point, 1) for point in points([0, 0], [0, 1])],
        n_actions=2,
        parents=[[[0], [1]], [[1], [0]]],
    ),
    factored.AtMostTwoParents: world(
        lambda s, a: np.full(3, s[2]), points([0, 0, 0], [0, 0, 1]), parents=[[[0, 1, 2]] * 3]
    ),
    linear.QuantileTenPercentShort: flat(6, 2, 1000, level=0.0),
    linear.OneSidedQuantile: flat(1, 2, 400, level=0.0, delta=0.2),
    linear.LeastSquaresForAdaptiveInputs: world(
        identity, [*AXES * 2, worst_of(AXES)], 400, n_actions=4, delta=0.2
    ),
    linear.RidgeWithoutBias: world(identity, points([1])),
    linear.RidgeWithRootOfNorm: world(lambda s, a: 4 * s, points([1]), norm_bound=4.0),
    linear.RidgeForOneOutput: flat(6, 30, 60, level=0.0, noise_sd=1.0, norm_bound=0.1, delta=0.2),
    linear.AbstainsOnTheSquare: world(
        lambda s, a: s / 5, points([1]), norm_bound=0.2, noise_sd=0.01, eps=0.1
    ),
    rkhs.NormOfOneOutput: world(bump, points([0, 0])),
    rkhs.LengthscaleNotSquared: world(bump, points([0], [0.2]), noise_sd=0.001),
    rkhs.VarianceForDeviation: world(bump, points([0]) * 5, 50, noise_sd=0.01),
    rkhs.BandForWholeRuns: world(bump, points([0]) * 100, 120),
    rkhs.BandForAnyNorm: world(lambda s, a: 3 * bump(s, a), points([0]), norm_bound=3.0),
    finite.EnumerationTooTolerant: needles(0.24, eps=0.1),
}

# learner: (case, eps)
TOO_MANY_MISTAKES = {
    tabular.CoinBoundOneShort: (dice(FAIR, BOTH_STATES * 200), 0.1),
    tabular.AnytimeCoinWithFixedBound: (dice(FAIR, BOTH_STATES * 1000), 0.1),
    tabular.AlwaysInfiniteWithBound: (dice(FAIR, ONE_PAIR * 101), 0.1),
    tabular.AbstentionsOfOneAction: (dice(FAIR, EIGHT_PAIRS * 60, n_actions=4, eps=0.5), 0.5),
    lipschitz.PackingWithoutDimension: (
        world(identity, points(*np.ndindex(2, 2, 2, 2)), **NOISELESS),
        0.9,
    ),
    finite.EnumerationWithHalvingBound: (needles(1.0, eps=0.1), 0.1),
}

EXACTLY_DELTA = {
    lipschitz.CellMean: flat(3, 3, 1500, delta=0.3),
    lipschitz.CellMeanSquared: flat(3, 3, 1500, delta=0.3),
    lipschitz.CellMeanTotalVariation: flat(3, 3, 1500, delta=0.3),
    lipschitz.LastSample: flat(2, 4, 1500, delta=0.3),
    lipschitz.FirstSample: world(identity, AXES[:2] * 2, 1500, n_actions=2, delta=0.3),
    lipschitz.LiesOnSomeSteps: flat(1, 2, 1500, delta=0.3, **NOISELESS),
    lipschitz.LiesInSomeRuns: flat(1, 3, 1500, delta=0.3, **NOISELESS),
    linear.LeastSquares: world(identity, points([1, 0], [0.6, 0.8], [0, 1]), 1500, delta=0.3, norm_bound=2.0),
}
