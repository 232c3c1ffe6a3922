import json
import re
import shutil
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.cli.app import app
from kwikcheck.errors import UsageError
from kwikcheck.reports.api import html, plot
from kwikcheck.reports.document import Code, Facts, Paragraph, Section, Table
from kwikcheck.reports.formats.latex import latex_files
from kwikcheck.reports.layouts.sweep import sweep_figure
from kwikcheck.reports.plots.canvas import render
from kwikcheck.reports.plots.thinning import extremes, some
from kwikcheck.reports.terminal import text
from kwikcheck.results.bound import Curve, SweepTable
from kwikcheck.results.files import KINDS
from kwikcheck.words import chance, number, powers_of_ten, significant

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")


def compile_latex(path):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert not re.findall("Overfull.*", done.stdout)


@pytest.mark.parametrize("kind", KINDS)
def test_terminal_gives_the_verdict_and_summary_first(kind, samples):
    result = kwikcheck.load(samples[kind])
    headline, rest = text(result).split("\n", 1)
    assert headline.startswith(getattr(result, "verdict", "").replace("_", " ").upper())
    assert rest.startswith(result.summary[0] if kind == "bound" else result.summary)


def test_terminal_needs_no_heavy_library(samples):
    script = (
        "import sys, kwikcheck\n"
        "str(kwikcheck.load(sys.argv[1]))\n"
        "assert 'numpy' not in sys.modules\n"
        "[str(kwikcheck.load(path)) for path in sys.argv[2:]]\n"
        "print({'matplotlib', 'sympy', 'jinja2', 'scipy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, samples["bound"], *samples.values()]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_a_refutation_is_told_in_order(samples):
    result = kwikcheck.load(samples["check"])
    page = html(result).partition("<body>")[2]
    order = ["refuted", "Claim.", "<math", "itness", "failure rate", "<img", "Not tested", "replay", "Python"]
    places = [page.index(piece) for piece in order]
    assert places == sorted(places)


def test_command_writes_markdown_whose_figures_exist(samples, tmp_path):
    target = tmp_path / "new folder" / "my report (1).md"
    done = CliRunner().invoke(
        app, ["report", str(samples["check"]), str(samples["eluder"]), "-o", str(target)]
    )
    assert done.exit_code == 0
    links = re.findall(r"^!\[.*\]\((\S+)\)$", target.read_text(encoding="utf-8"), re.MULTILINE)
    assert len(set(links)) == len(links) > 3
    assert all(b"<svg" in (target.parent / link).read_bytes() for link in links)


@needs_latex
def test_latex_of_every_kind_compiles(samples, tmp_path):
    path = kwikcheck.report(samples.values(), tmp_path / "all of_them.tex")
    assert "U+" not in path.read_text(encoding="utf-8")
    compile_latex(path)


@needs_latex
def test_latex_of_awkward_text_compiles(awkward_document, tmp_path):
    awkward_document.blocks.append(Paragraph(" ".join(map(chr, range(0x2400))) + " 学 🎲 𝓛 T̂"))
    long = ["W" * 300, "f(x)*" * 60, "/a_path" * 40, "1," * 200, "学" * 60]
    for word in long:
        blocks = [Paragraph(word), Code(word), Facts([(word, word)]), Table(["a", word], [[word, "1"]])]
        awkward_document.blocks.append(Section(word, blocks))
    awkward_document.blocks.append(Table([f"column {n}" for n in range(30)], [["-1.25e-100"] * 30] * 40))
    for name, content in latex_files(awkward_document, tmp_path / "awkward.tex").items():
        name.parent.mkdir(exist_ok=True)
        name.write_bytes(content.encode() if isinstance(content, str) else content)
    compile_latex(tmp_path / "awkward.tex")


@pytest.mark.parametrize(
    ("results", "name", "cause"),
    [
        ("a.json", "report.docx", r"\.html, \.md or \.tex"),
        ([], "report.html", "at least one"),
        ("absent.json", "report.html", "Cannot read absent.json"),
        ([3], "report.html", "not int"),
    ],
)
def test_bad_requests_name_their_cause(results, name, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        kwikcheck.report(results, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_one_result_always_gives_the_same_report(samples):
    result = kwikcheck.load(samples["eluder"])
    assert html(result) == html(result)


def test_a_million_steps_give_a_small_report(samples):
    result, steps = kwikcheck.load(samples["check"]), 1_000_000
    witness = result.parts[0].worst
    result.parts, result.parts[0].smallest = result.parts[:1], None
    for name, column in witness.trace:
        if isinstance(column, list):
            setattr(witness.trace, name, column[-1:] * steps)
    errors = np.random.default_rng(0).random(steps)
    witness.trace.errors, witness.trace.epsilons = errors.tolist(), [0.5] * steps
    witness.trace.misses = (errors > 0.5).tolist()
    witness.steps, witness.trace.scored = steps, (1, steps)
    assert len(html(result).encode()) < 500_000


@pytest.mark.parametrize("spike", [0, 1, 777, 54_321, 99_999])
def test_thinning_keeps_a_lone_spike(spike):
    values = np.random.default_rng(0).random(100_000)
    values[spike] = 2
    assert spike in extremes(values)
    assert spike in extremes(-values)
    assert len(extremes(values)) < 700
    assert list(some(values > 1)) == [spike]


def test_thinning_keeps_a_late_miss_after_many_early_ones():
    misses = np.arange(100_000) < 30_000
    misses[90_000] = True
    assert 90_000 in some(misses)
    assert misses[some(misses)].all()


def test_a_sweep_beyond_floats_is_drawn_as_logarithms():
    curve = Curve(label="huge", log10_x=[0, 1, 2], log10_y=[300, None, 5000])
    sweep = SweepTable(columns=["n", "huge"], rows=[], points=3, curves=[curve])
    assert b"log10 of value" in render(sweep_figure(sweep), "svg")


def test_plot_writes_the_format_of_its_suffix(samples, tmp_path):
    result = kwikcheck.load(samples["bound"])
    plot(result, tmp_path / "sweep.png")
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(UsageError, match="needs a sweep"):
        plot(result.model_copy(update={"sweep": None}), tmp_path / "sweep.png")


def test_numbers_read_well_at_every_size():
    numbers = [0, 0.1234567, 1e-9, 1234567.8, 2.5e20, float("inf")]
    assert [*map(number, numbers)] == ["0", "0.1235", "1e-9", "1,234,568", "2.5e20", "∞"]
    assert [*map(chance, [0, 0.05, 1, 1.04e-6])] == ["0%", "5%", "100%", "1e-6"]


def test_decimals_keep_a_few_figures_and_become_powers_of_ten():
    decimals = [
        "0",
        "0.5",
        "0.0218672",
        "1986",
        "99999.7",
        "999999.7",
        "1000000",
        "13047e6",
        "-1.2345e-5000000",
    ]
    expected = ["0", "0.5", "0.0219", "1,986", "100,000", "1.00e6", "1e6", "1.30e10", "-1.23e-5000000"]
    assert [*map(significant, decimals)] == expected
    assert powers_of_ten("δ = 1e-06, or -2.5e12.") == "δ = 10⁻⁶, or -2.5×10¹²."
    assert powers_of_ten(untouched := "run-1e6 a1e6 eps=1e-6 1e6.json 1e6x") == untouched


def test_a_result_with_a_shortened_list_is_called_damaged(samples, tmp_path):
    saved = json.loads(samples["check-log"].read_text())
    del saved["trace"]["steps"][1:]
    (tmp_path / "short.json").write_text(json.dumps(saved))
    with pytest.raises(kwikcheck.UsageError, match=r"short\.json, which seems damaged"):
        kwikcheck.report(tmp_path / "short.json", tmp_path / "short.html")


def test_figures_ignore_the_users_matplotlib_settings(samples, tmp_path):
    plain = kwikcheck.report(samples["check-log"], tmp_path / "plain.html")
    with matplotlib.rc_context({"axes.formatter.use_mathtext": True, "axes.facecolor": "black"}):
        styled = kwikcheck.report(samples["check-log"], tmp_path / "styled.html")
    assert styled.read_bytes() == plain.read_bytes()
