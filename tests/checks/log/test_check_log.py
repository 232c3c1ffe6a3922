import json
import math
from itertools import product

import duckdb
import numpy as np
import pytest
from scipy.stats import binom
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.checks.log.trial import Standard, Trial
from kwikcheck.checks.log.wagers import Scores, wagers
from kwikcheck.cli.app import app
from kwikcheck.errors import UsageError

HEADER = "run,step,error,epsilon"


def csv_of(errors, epsilons=0.5, logged=True, step_label=str):
    errors, epsilons, logged = np.broadcast_arrays(np.asarray(errors, float), epsilons, logged)
    lines = [f"{r},{step_label(t + 1)},{errors[r, t]},{epsilons[r, t]}" for r, t in np.argwhere(logged)]
    return "\n".join([HEADER, *lines, ""])


def misses(rates, runs, seed=0):
    return np.random.default_rng(seed).random((runs, len(rates))) < rates


def trial(miss, delta, alpha, logged=True):
    step, run = np.nonzero(np.broadcast_to(logged, miss.shape).T)
    deltas = np.broadcast_to(delta, miss.shape)[run, step]
    stated = np.ones(len(run), bool)
    ranks = run.astype(np.int32), step.astype(np.int32)
    flags = stated, miss[run, step], miss[run, step]
    return Trial(*ranks, *flags, deltas, len(miss), int(step.max()) + 1, True, Standard(alpha))


def test_fixed_n_width_holds_at_each_step_but_not_for_whole_runs(tmp_path):
    """Hoeffding's width on a fair coin fails somewhere in 1,000 steps in 10.3% of runs."""
    run, step = np.indices((1500, 1000)) + 1
    error = np.abs(misses(np.full(1000, 0.5), 1500).cumsum(axis=1) / step - 0.5)
    columns = {"run": run, "step": step, "error": error, "epsilon": np.sqrt(np.log(2 / 0.05) / (2 * step))}
    connection = duckdb.connect()
    connection.register("coin", {name: column.ravel() for name, column in columns.items()})
    connection.table("coin").write_parquet(str(tmp_path / "coin.parquet"))
    result = kwikcheck.check_log(tmp_path / "coin.parquet", scope="run", delta=0.05)
    assert (result.verdict, result.parts[0].readings[0].verdict) == ("refuted", "not_refuted")
    assert result.rate.failures == (error > columns["epsilon"]).any(axis=1).sum()
    assert result.rate.lower < 0.103 < result.rate.upper


@pytest.mark.parametrize(
    ("bad", "rate", "scored"),
    [
        (slice(None), 0.07, "all 200 steps"),
        (slice(36, 37), 0.4, "step 37"),
        (slice(192, None), 0.15, "steps 193 to 200"),
        (slice(None, None, 5), 0.13, "chosen by looking at half of the runs"),
    ],
)
def test_faults_are_found_and_placed(write, bad, rate, scored):
    rates = np.full(200, 0.01)
    rates[bad] = rate
    result = kwikcheck.check_log(write(csv_of(misses(rates, 200))), delta=0.05)
    assert result.verdict == "refuted"
    assert scored in result.worst.description
    assert result.rate.lower <= rate


def test_wealth_has_mean_at_most_one_by_enumeration():
    """Three runs of three steps, each a miss with chance delta, independently or all together."""
    delta, independent, together = 0.2, 0.0, 0.0
    for cells in product((False, True), repeat=9):
        miss = np.reshape(cells, (3, 3))
        wealth = math.exp(trial(miss, delta, 0.05).log_wealth)
        independent += wealth * np.prod(np.where(miss, delta, 1 - delta))
        if (miss == miss[:, :1]).all():
            together += wealth * np.prod(np.where(miss[:, 0], delta, 1 - delta))
    assert 0.5 < independent <= 1
    assert 0.5 < together <= 1


def test_shares_of_all_possible_bets_sum_to_at_most_one():
    step, run = np.indices((37, 4), dtype=np.int32).reshape(2, -1)
    every_bet = wagers(Scores(run, step, np.full(len(run), 20.0), 4, 37), ordered=True)
    assert 0.9 < sum(wager.share for wager in every_bet) <= 1


@pytest.mark.parametrize(
    "kind", ["independent", "stuck", "stops at a miss", "stops when lucky", "varying delta"]
)
def test_exactly_tight_logs_are_accused_no_more_than_alpha(kind):
    accused = 0
    for seed in range(100):
        delta = np.geomspace(0.3, 0.01, 16) if kind == "varying delta" else np.full(16, 0.1)
        miss, logged = misses(delta, 60, seed), True
        if kind in ("stuck", "stops when lucky"):
            miss[:] = miss[:, :1]
        if kind == "stops at a miss":
            logged = miss.cumsum(axis=1) - miss == 0
        if kind == "stops when lucky":
            logged = miss | (np.arange(16) == 0)
        accused += trial(miss, delta, 0.05, logged).finding == "refuted"
    assert accused <= binom.ppf(0.99, 100, 0.05)


def test_misses_where_delta_is_small_are_not_hidden_by_the_average():
    delta = np.tile([0.5, 0.001], 10)
    assert trial(misses(np.full(20, 0.02), 100), delta, 1e-6).finding == "refuted"


@pytest.mark.parametrize("scope", ["step", "run"])
def test_too_few_runs_name_a_number_that_is_enough(write, scope):
    few = kwikcheck.check_log(write(csv_of(np.zeros((2, 500)))), scope=scope, delta=0.05)
    assert few.verdict == "inconclusive"
    assert f"{few.facts['runs needed']} independent runs" in few.summary
    enough = write(csv_of(1 + np.random.default_rng(0).random((few.facts["runs needed"], 500))))
    assert kwikcheck.check_log(enough, scope=scope, delta=0.05).verdict == "refuted"


def test_a_suspect_log_is_not_passed(write):
    result = kwikcheck.check_log(write(csv_of((np.arange(20) < 7)[:, None])), delta=0.05, independent=True)
    assert result.verdict == "inconclusive"
    more = (np.arange(20 * math.ceil(result.facts["runs needed"] / 20)) % 20 < 7)[:, None]
    assert kwikcheck.check_log(write(csv_of(more)), delta=0.05, independent=True).verdict == "refuted"


def test_runs_that_go_against_the_claim_by_an_ordinary_test_are_not_passed():
    """Every run misses at 51 of 1,000 steps, which no bet on so few runs can tell from 5%."""
    miss = np.random.default_rng(0).permuted(np.tile(np.arange(1000) < 51, (40, 1)), axis=1)
    found = trial(miss, 0.05, 1e-6)
    assert (found.log_wealth < 1, found.finding) == (True, "suspect")


@pytest.mark.parametrize("scope", ["step", "run"])
def test_infinite_epsilon_tests_nothing(write, scope):
    log = write(csv_of(np.zeros((50, 5)), np.inf).replace("0.0,inf", ",inf", 3))
    assert kwikcheck.check_log(log, scope=scope, delta=0.05).verdict == "inconclusive"


def test_steps_that_few_runs_reach_are_neither_passed_nor_accused(write):
    late = np.arange(10) >= 5
    log = write(csv_of(np.tile(late, (400, 1)), logged=~late | (np.arange(400) < 15)[:, None]))
    result = kwikcheck.check_log(log, delta=0.05)
    assert result.verdict == "inconclusive"
    assert "same steps in every run" in result.summary


@pytest.mark.parametrize("largest_float", [3.4028235e38, 1.7976931348623157e308])
def test_the_largest_float_is_an_abstention(write, largest_float):
    log = write(csv_of(misses(np.full(3, 0.5), 300), largest_float))
    assert kwikcheck.check_log(log, delta=0.05).verdict == "inconclusive"


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


@pytest.mark.parametrize("scope", ["step", "run"])
@pytest.mark.parametrize(
    "errors",
    [
        np.tile([0.1, 0.9, 0.3], (100, 1)),
        np.ones((100, 1)),
        np.tile([[0.0], [1.0]], (50, 1)),
        np.tile(uniform(3, 20), (50, 1)),
        np.vstack([uniform(200, 1) / 2, np.full((100, 1), 0.83)]),
        np.vstack([misses(np.full(40, 0.001), 200), np.tile(np.arange(40) % 7 == 3, (100, 1))]),
    ],
    ids=["one run", "constant", "two seeds", "three seeds", "among others", "among others of 0 and 1"],
)
def test_copies_of_an_unlucky_run_do_not_refute(write, errors, scope):
    log = write(csv_of(errors))
    result = kwikcheck.check_log(log, delta=0.05, scope=scope)
    assert result.verdict == "inconclusive"
    assert "shared a seed" in result.summary
    assert kwikcheck.check_log(log, delta=0.05, scope=scope, independent=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("runs", "largest", "verdict"), [(1, 0.5, "inconclusive"), (60, 0.51, "not_refuted"), (60, 1, "refuted")]
)
def test_copies_add_nothing_to_the_runs_that_they_repeat(write, runs, largest, verdict):
    errors = largest * uniform(runs, 12)
    once, often = (kwikcheck.check_log(write(csv_of(np.tile(errors, (k, 1)))), delta=0.05) for k in (1, 30))
    assert once.verdict == often.verdict == verdict
    assert (once.worst.description, once.worst.evidence) == (often.worst.description, often.worst.evidence)


@pytest.mark.parametrize("size", [1, 1 / 3])
@pytest.mark.parametrize(("rate", "verdict"), [(0.001, "not_refuted"), (0.01, "refuted")])
def test_runs_that_are_equal_by_chance_keep_their_weight(write, size, rate, verdict):
    """Nearly all different runs have a miss. Of all runs 3% do at the lower rate, and 26% at the higher."""
    log = write(csv_of(size * misses(np.full(30, rate), 600), 0.2))
    assert kwikcheck.check_log(log, delta=0.05, scope="run").verdict == verdict


def test_a_tally_refutes_only_if_its_runs_are_known_to_be_independent(write):
    """Five seeds, used a hundred times each, give the same log. A correct learner may fail on one."""
    log = write(csv_of((np.arange(500) % 5 == 0)[:, None]))
    result = kwikcheck.check_log(log, delta=0.05)
    assert (result.verdict, "--independent" in result.summary) == ("inconclusive", True)
    assert kwikcheck.check_log(log, delta=0.05, independent=True).verdict == "refuted"


def rounded_log(formats, **columns):
    arrays = np.broadcast_arrays(*columns.values())
    lines = [
        ",".join(
            [str(run), str(step), *(form(a[run, step]) for form, a in zip(formats, arrays, strict=True))]
        )
        for run, step in np.ndindex(arrays[0].shape)
    ]
    return "\n".join([",".join(["run", "step", *columns]), *lines])


ROUNDINGS = {
    **{form: form.__mod__ for form in ("%.3g", "%g", "%.1g", "%.1f", "%.2f", "%.2e")},
    "round": lambda x: str(round(x, 2)),
    "cut off": lambda x: str(math.floor(x * 1000) / 1000),
    "single": lambda x: str(np.float32(x)),
    "half": lambda x: str(float(np.float16(x))),
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding_never_refutes_a_learner_that_is_exactly_tight(write, rounding):
    form, epsilon = ROUNDINGS[rounding], 0.02 + uniform(100, 6)
    centre = 1000 * uniform(100, 6, seed=1)
    logs = [
        rounded_log([str, form], error=epsilon, epsilon=epsilon),
        rounded_log([form, str], error=epsilon, epsilon=epsilon),
        rounded_log([form] * 3, estimate=centre, observed=centre + epsilon, epsilon=epsilon),
    ]
    for log in logs:
        assert kwikcheck.check_log(write(log), delta=0.05).verdict != "refuted"
    broken = rounded_log([form, form], error=2 * epsilon, epsilon=epsilon)
    assert kwikcheck.check_log(write(broken), delta=0.05).verdict == "refuted"


def test_a_tight_learner_passes_with_three_figures(write):
    epsilon = uniform(100, 6)
    log = write(rounded_log([str, ROUNDINGS["%.3g"]], error=epsilon, epsilon=epsilon))
    result = kwikcheck.check_log(log, delta=0.05)
    assert (result.verdict, result.facts["misses"]) == ("not_refuted", 0)


def test_the_upper_end_of_the_rate_counts_doubtful_misses(write):
    errors = uniform(3000, 1)
    rate = kwikcheck.check_log(write(csv_of(errors, 0.961)), delta=0.05).rate
    assert rate.failures == (errors > 0.961).sum()


def test_misses_that_rounding_could_explain_are_not_passed(write):
    log = write(csv_of(0.12 + 0.005 * uniform(100, 3), 0.12))
    result = kwikcheck.check_log(log, delta=0.05)
    assert (result.verdict, "--exact" in result.summary) == ("inconclusive", True)
    assert kwikcheck.check_log(log, delta=0.05, exact=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("written", "largest", "verdict"),
    [
        ("0.3", 0.349, "inconclusive"),
        ("3e-01", 0.349, "inconclusive"),
        ("0.3", 0.5, "refuted"),
        ("0.300", 0.349, "refuted"),
        ("3.00e-01", 0.349, "refuted"),
        ("1", 1.49, "inconclusive"),
    ],
)
def test_a_constant_epsilon_is_as_precise_as_it_is_written(write, written, largest, verdict):
    log = write(rounded_log([str, lambda _: written], error=largest * uniform(300, 6), epsilon=0))
    result = kwikcheck.check_log(log, delta=0.05)
    assert (result.verdict, "--exact" in result.summary) == (verdict, verdict == "inconclusive")
    assert kwikcheck.check_log(log, delta=0.05, exact=True).verdict == "refuted"


def test_a_constant_delta_is_as_precise_as_it_is_written(write):
    forms = [str, str, ROUNDINGS["%.1f"]]
    log = rounded_log(forms, error=uniform(500, 20), epsilon=1 - 0.1449, delta=0.1449)
    result = kwikcheck.check_log(write(log))
    assert (result.verdict, "--exact" in result.summary) == ("inconclusive", True)


def test_numbers_too_coarse_to_show_a_miss_test_nothing(write):
    centre = 100 + 800 * uniform(100, 6)
    log = rounded_log([ROUNDINGS["%.3g"]] * 3, estimate=centre, observed=centre + 0.002, epsilon=0.001)
    assert kwikcheck.check_log(write(log), delta=0.05).verdict == "inconclusive"


def test_a_rounded_delta_does_not_refute(write):
    delta = np.linspace(0.11, 0.44, 30)
    forms = [str, str, ROUNDINGS["%.1f"]]
    log = rounded_log(forms, error=misses(delta, 1500) * 1.0, epsilon=0.5, delta=delta)
    assert kwikcheck.check_log(write(log)).verdict != "refuted"


@pytest.mark.parametrize("scope", ["step", "run"])
@pytest.mark.parametrize(("runs", "delta"), [(1, 1e-9), (500, 1e-3)])
def test_runs_too_few_to_see_failures_at_delta_are_not_passed(write, scope, runs, delta):
    result = kwikcheck.check_log(write(csv_of(uniform(runs, 2) / 2)), delta=delta, scope=scope)
    assert (result.verdict, result.facts["runs needed"]) == ("inconclusive", round(1 / delta))
    assert f"{round(1 / delta):,} independent runs" in result.summary


@pytest.mark.parametrize("failures", [0, 4])
def test_the_rate_is_exact_at_the_chosen_confidence(write, failures):
    log = write(csv_of((np.arange(1000) < failures)[:, None]))
    result = kwikcheck.check_log(log, delta=0.01, confidence=0.99)
    assert result.verdict == "not_refuted"
    assert binom.cdf(failures, 1000, result.rate.upper) == pytest.approx(0.01)
    assert failures or "at most 0.459%, with 99% confidence" in result.summary


def test_a_result_names_no_folder_above_the_current_one(write, tmp_path, monkeypatch):
    log = write(csv_of(uniform(30, 2)))
    assert tmp_path.name not in kwikcheck.check_log(log, delta=0.05).model_dump_json()
    monkeypatch.chdir(tmp_path.parent)
    assert kwikcheck.check_log(log, delta=0.05).subject.name == f"{tmp_path.name}/log.csv"


def test_rounding_is_no_miss(write):
    assert (
        kwikcheck.check_log(write(csv_of(np.full((30, 2), 0.1 + 0.2), 0.3)), delta=0.05).facts["misses"] == 0
    )
    large = "".join(f"{run},1,1e9,1000000000.001,0.001\n" for run in range(30))
    assert (
        kwikcheck.check_log(write("run,step,estimate,observed,epsilon\n" + large), delta=0.05).facts["misses"]
        == 0
    )


def test_observations_are_labelled_as_coverage(write):
    observed = np.random.default_rng(0).standard_normal(600)
    lines = "".join(f"r{run},1,0,{value},1.0\n" for run, value in enumerate(observed))
    result = kwikcheck.check_log(write("run,step,estimate,observed,epsilon\n" + lines), delta=0.05)
    assert (result.verdict, result.parts[0].name) == ("refuted", "coverage")
    assert result.facts["misses"] == (np.abs(observed) > 1).sum()
    assert "covering the observations" in result.parts[0].claim


def test_steps_may_be_text(write):
    log = write(csv_of(misses([0, 0.9, 0], 40), step_label=lambda t: f"t{t}"))
    result = kwikcheck.check_log(log, delta=0.05, independent=True)
    assert (result.verdict, result.worst.description) == (
        "refuted",
        "The failure rate is measured on step t2.",
    )


@pytest.mark.parametrize(
    "labels",
    [("1_12", "11_2"), ("112", "1_12"), ("7", "abc"), (2**63 + 1, 2**63 + 2), ("1.1", "1.10"), ("a", "b")],
)
def test_runs_may_have_any_labels(write, labels):
    result = kwikcheck.check_log(write(f"{HEADER}\n{labels[0]},1,0,1\n{labels[1]},1,2,1\n"), delta=0.05)
    assert (result.facts["runs"], result.worst.trace.run) == (2, str(labels[1]))


@pytest.mark.parametrize("missing", ["", "NA", "NaN", "null"])
def test_an_abstention_may_have_a_missing_error(write, missing):
    log = write(f"{HEADER}\n1,1,{missing},Inf\n1,2,0.7,0.5\n")
    assert kwikcheck.check_log(log, delta=0.05).facts["misses"] == 1
    with pytest.raises(UsageError, match="only if epsilon is inf"):
        kwikcheck.check_log(write(f"{HEADER}\n1,1,{missing},1\n"), delta=0.05)


@pytest.mark.parametrize(
    "text",
    [
        '"run" "step" "error" "epsilon"\n"1" 1 1 NA Inf\n"2" 1 2 0.7 0.5\n',
        f"{HEADER},state\n1,1,0,0.5,1;2;3;4;5;6;7\n1,2,0.7,0.5,1;2;3;4;5;6;7\n",
        f'state,{HEADER}\n"[[1, 2],\n [3, 4]]",1,1,0,0.5\n"[[1, 2],\n [3, 4]]",1,2,0.7,0.5\n',
        '"run" "step" "error" "epsilon" "note"\n"1" 1 1 0 0.5 "a,b"\n"2" 1 2 0.7 0.5 "a,b"\n',
    ],
    ids=["R", "semicolons", "array", "R with commas"],
)
def test_row_names_and_other_columns_are_passed_over(write, text):
    result = kwikcheck.check_log(write(text), delta=0.05)
    assert (result.facts["runs"], result.worst.trace.errors, result.facts["misses"]) == (1, [0, 0.7], 1)


def test_format_spelling_and_row_order_change_nothing(write, tmp_path):
    clean = csv_of(misses(np.linspace(0, 0.4, 12), 80) * 0.75)
    header, *lines = clean.splitlines()
    spreadsheet = "\r\n".join(["\ufeffMy runs", header.upper(), *lines[::-1], ",,,", ""])
    files = [write(spreadsheet.replace(",", ";").replace(".", ","), "saved.csv")]
    files += [write(clean.replace(",", "\t"), "log.tsv"), tmp_path / "log.parquet", tmp_path / "log.jsonl"]
    for file in files[2:]:
        duckdb.sql(f"COPY (FROM '{write(clean)}') TO '{file}'")

    def findings(file):
        return kwikcheck.check_log(file, delta=0.05).model_dump(exclude={"subject", "command", "provenance"})

    expected = findings(write(clean))
    assert expected["verdict"] == "refuted"
    assert [findings(file) for file in files] == [expected] * 4


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{HEADER}\na,1,0,1\nb,1,0,1\na,1.0,0,1\n", {}, "run a, step 1 is repeated, in data rows 1 and 3"),
        ("run,step,error,eps\n1,1,0,1\n", {}, "no column 'epsilon'"),
        (f"{HEADER}\n1,1,0,1\n1,2,0,nan\n", {}, "row 2.*epsilon"),
        (f"{HEADER}\n1,1,0,-1e-12\n", {}, "row 1 has epsilon '-1e-12'"),
        (f"{HEADER}\n1,1,-0.2,1\n", {}, "an error is a distance"),
        (f"{HEADER}\n1,1,,1\n", {}, "only if epsilon is inf"),
        (f"{HEADER}\n1,1,0,1\nNaN,1,0,1\n", {}, "holds 'NaN'; a label is needed"),
        (f"{HEADER}\n", {}, "no rows"),
        (f"{HEADER}\n1,1,0,1\n", {"delta": None}, "--delta"),
        (f"{HEADER}\n1,1,0,1\n", {"delta": 5}, "between 0 and 1"),
        (f"{HEADER}\n1,1,0,1\n", {"delta": 1e-200}, "the limit"),
        (f"{HEADER}\n1,1,0,1\n", {"scope": "runs"}, "Did you mean 'run'"),
        (f"{HEADER},delta\n1,1,0,1,5\n", {"delta": None}, "row 1 has delta '5'"),
        (f"{HEADER},delta\n1,1,0,1,0.1\n", {}, "has a delta of 0.1"),
        (
            f"{HEADER},delta\n1,1,0,1,0.1\n1,2,0,1,0.2\n",
            {"delta": None, "scope": "run"},
            "varies within run 1",
        ),
    ],
)
def test_bad_input_names_its_cause(write, text, options, message):
    with pytest.raises(UsageError, match=message):
        kwikcheck.check_log(write(text), **{"delta": 0.05} | options)


def test_command_exits_by_verdict_and_saves_the_result(write, tmp_path):
    saved = tmp_path / "result.json"
    arguments = [
        str(write(csv_of(np.arange(1, 28).reshape(9, 3), 0.0))),
        "--delta",
        "0.05",
        "--json",
        str(saved),
    ]
    assert CliRunner().invoke(app, ["check-log", *arguments]).exit_code == 1
    assert json.loads(saved.read_text())["verdict"] == kwikcheck.load(saved).verdict == "refuted"
