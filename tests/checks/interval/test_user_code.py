"""What real interval functions do, and what a user may get wrong."""

import math
import warnings
from functools import partial

import numpy as np
import pytest
from scipy import special

import kwikcheck
from kwikcheck.checks.interval.calling import Caller
from tests.checks.interval.quickly import check
from tests.galleries.intervals import fixed_n, sequences

SMALL = {"data": "bernoulli", "settings": {"n": (1, 12)}, "budget": 3000}
SHARED = np.random.default_rng(0)


def exact(samples, delta):
    return fixed_n.clopper_pearson(samples, delta)


def sorts_and_warns(samples, delta):
    warnings.warn("few samples", stacklevel=1)
    ends = exact(samples, delta)
    samples[:] = 0
    return ends


def with_a_generator_of_its_module(samples, delta):
    return exact(SHARED.permutation(samples)[: (len(samples) + 1) // 2], delta)


class Stored:
    def __init__(self, scale=1):
        self.samples, self.scale = [], scale

    def update(self, sample):
        self.samples.append(sample)

    def interval(self, delta):
        return exact(np.array(self.samples), min(self.scale * delta, 1))


@pytest.mark.filterwarnings("ignore:few samples")
@pytest.mark.parametrize(
    "interval",
    [
        lambda samples, alpha: list(exact(samples, alpha)),
        lambda samples, *, delta: np.array(exact(samples, delta), dtype=np.float32)[:, None],
        lambda samples, delta, n: np.add(exact(samples[:n], delta), [1e-16, -1e-16]),
        lambda samples, delta, n=0.5: exact(samples, delta * n),
        sorts_and_warns,
        with_a_generator_of_its_module,
        Stored(),
        partial(Stored, scale=0.5),
    ],
)
def test_a_correct_interval_stands_however_it_is_written(interval):
    result = check(interval, **SMALL | {"budget": 15_000 if "Stored" in repr(interval) else 2500})
    assert result.verdict == "not_refuted", result.summary


def test_a_tie_with_the_next_draw_is_no_miss_even_in_single_precision():
    def conformal(samples, delta):
        rank = math.ceil((len(samples) + 1) * (1 - delta))
        return 0, np.sort(samples.astype(np.float32))[rank - 1]

    result = check(conformal, data="bounded", target="next", delta=0.2, settings={"n": (4, 20)})
    assert result.verdict == "not_refuted", result.summary


def test_a_variance_that_loses_its_digits_is_not_accused():
    def by_sums_of_squares(x, delta):
        n = len(x)
        variance = max(x @ x - n * x.mean() ** 2, 0) / (n - 1)
        return fixed_n.around(x.mean(), -special.stdtrit(n - 1, delta / 2) * math.sqrt(variance / n))

    result = check(by_sums_of_squares, data="gaussian", delta=1e-9, settings={"n": (2, 3)})
    assert result.verdict == "not_refuted", result.summary


def test_nan_is_no_miss_and_the_result_says_so():
    result = check(lambda x, delta: exact(x, delta) if x.std() else (math.nan, math.nan), **SMALL)
    assert result.verdict == "not_refuted" and "It gave NaN in" in result.summary


@pytest.mark.parametrize(
    ("data", "ends"),
    [
        ("bernoulli", (0, 1)),
        ("bounded", (math.nan, math.nan)),
        ("weighted", (-1, 2)),
        ("gaussian", (-1e9, 1e9)),
    ],
)
def test_an_interval_that_could_not_miss_is_no_pass(data, ends):
    result = check(lambda samples, delta: ends, data=data, budget=2500)
    assert result.verdict == "inconclusive" and "could have missed" in result.summary


def test_ends_in_the_wrong_order_miss_and_the_witness_says_why():
    result = check(lambda samples, delta: exact(samples, delta)[::-1], **SMALL)
    assert result.verdict == "refuted" and "its low end is above its high end" in str(result)


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        (lambda samples, delta: 0.5, "must return two numbers"),
        (lambda samples, delta: (0, None), "must return two numbers"),
        (lambda samples, delta: {"low": 0, "high": 1}, "must return two numbers"),
        (lambda samples: (0, 1), "cannot be called with (samples, delta)"),
        (lambda samples, delta, noise_sd: (0, 1), "A further parameter needs a default"),
        (lambda samples, delta, p: (p, p), "A further parameter needs a default"),
        (lambda samples, confidence=0.95: (0, 1), "confidence would be given delta"),
        (lambda samples, delta, seen=[]: (seen.append(1) or -len(seen), 1), "same seeds differed"),
        (dict, "or a class with update(sample) and interval(delta)"),
    ],
)
def test_a_broken_contract_is_an_error_that_names_its_cause(interval, words):
    result = check(interval, **SMALL)
    assert result.verdict == "error" and words in result.summary


def test_an_exception_at_one_sample_says_how_to_start_later():
    result = kwikcheck.check_interval(
        lambda x, delta: (0, 1 / (len(x) - 1)), data="bounded", budget=3000, jobs=1
    )
    assert result.verdict == "error" and "ZeroDivisionError" in result.summary
    assert "--set n=2..1000" in result.summary


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "Name the data"),
        ({"data": "bernouli"}, "bernoulli"),
        ({"data": "bounded", "scope": "all"}, "scope"),
        ({"data": "bounded", "settings": {"noise_sd": 1}}, "setting for this data"),
        ({"data": "bounded", "settings": {"n": "0..5"}}, "n must be from 1"),
        ({"data": "bounded", "settings": {"n": 2.5}}, "whole number"),
        ({"data": "bounded", "delta": 1}, "delta must be from"),
        ({"data": "weighted", "settings": {"max_weight": 0.5}}, "max_weight must be from 1"),
        ({"data": fixed_n.lognormal, "settings": {"sgima": 1}}, "sigma"),
        ({"data": lambda n: None}, "sampler"),
    ],
)
def test_a_mistake_in_the_claim_is_refused(asked, words):
    with pytest.raises(kwikcheck.UsageError, match=words):
        check(exact, **asked)


def test_a_sampler_that_breaks_its_contract_is_an_error():
    result = check(exact, data=lambda n, rng: rng.random(n))
    assert result.verdict == "error" and "samples and a finite truth" in result.summary


def test_a_run_of_one_length_is_read_at_every_n_up_to_it():
    result = check(sequences.normal_mixture, settings={"n": 8}, budget=2500)
    assert result.options["settings"]["n"] == [1, 8]


def test_a_function_is_not_followed_through_the_samples_before_its_first_look(monkeypatch):
    looks, extended = [], Caller.extended
    monkeypatch.setattr(Caller, "extended", lambda *given: looks.append(given[-1]) or extended(*given))
    check(exact, data="bernoulli", scope="run", settings={"n": (300, 320)}, budget=20_000, shrink=False)
    assert min(looks) == 300
