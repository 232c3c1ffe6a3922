import math
import re
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from kwikcheck import UsageError, bound
from kwikcheck.cli.app import app
from kwikcheck.reports.layouts.sweep import sweep_figure, sweep_table
from kwikcheck.reports.plots.canvas import render

RMAX = {"S": 10, "A": 2, "gamma": 0.95, "eps": "0.01,0.1", "delta": "0.1,1e-6"}


def test_a_figure_names_its_axes_and_curves_and_draws_the_trivial_bound():
    values = {"S": 10, "A": 4, "D": 20, "delta": 0.05, "T": "1e6..1e16:6"}
    sweep = bound("ucrl2.regret", values, compare="T**0.8", labels=["UCRL2", "ours"]).sweep
    (trivial,) = sweep.trivial
    assert trivial.log10_y == pytest.approx([6, 8, 10, 12, 14, 16])
    texts = {
        it.text for it in ElementTree.fromstring(render(sweep_figure(sweep), "svg")).findall(".//{*}text")
    }
    assert texts >= {"UCRL2", "ours", "trivial bound (T)", "number of steps (T)", "regret", "10¹⁰"}


def test_the_trivial_bound_on_mistakes_needs_the_steps():
    without, given = bound("rmax.pac-mdp", RMAX), bound("rmax.pac-mdp", RMAX, steps=2000)
    assert not without.sweep.trivial and "give steps" in without.summary[-1]
    assert [it.log10_y for it in given.sweep.trivial] == [pytest.approx([math.log10(2000)] * 2)]


def test_a_second_variable_gets_a_column_for_each_value():
    table = sweep_table(bound("1/(3*eps*delta)", eps="0.01,0.1", delta="0.1,1e-6").sweep)
    assert table.columns == ["ε", "δ = 0.1", "δ = 1e-6"]
    assert table.rows == [["0.01", "333", "3.33e7"], ["0.1", "33.3", "3.33e6"]]


def test_rounding_hides_neither_a_discount_nor_a_small_change():
    table = sweep_table(bound("1 + gamma/100", gamma="0.5,0.7,0.9999999").sweep)
    assert table.rows == [["0.5", "1.005"], ["0.7", "1.007"], ["0.9999999", "1.010"]]


def test_latex_prints_a_table_that_can_be_pasted():
    output = CliRunner().invoke(app, ["bound", "2.5*n", "n=1e6,1e7", "--latex"]).output
    assert re.search(r"begin\{tabular\}\{rr\}.*end\{tabular\}", output, re.DOTALL)
    assert r"$10^{7}$ & $2.5\times10^{7}$ \\" in output


@pytest.mark.parametrize("options", [{"n": "1,2", "labels": ["a"]}, {"n": 1, "labels": ["a", "b"]}])
def test_labels_that_do_not_fit_are_refused(options):
    with pytest.raises(UsageError, match=r"[Ll]abel"):
        bound("n", compare="2*n", **options)
