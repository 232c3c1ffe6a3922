"""Each format is read back by another library, which must find the user's text and no markup in it."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import kwikcheck
from kwikcheck.reports import document as doc
from kwikcheck.reports.formats.latex import latex_files
from kwikcheck.reports.formats.markdown import markdown_files
from kwikcheck.reports.formats.maths import mathml
from kwikcheck.reports.plots.canvas import render
from kwikcheck.reports.terminal import text


def markdown_tokens(document):
    source = markdown_files(document, Path("r.md"))[Path("r.md")]
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)


def test_markdown(awkward_document, awkward):
    inline = [token for token in markdown_tokens(awkward_document) if token.type == "inline"]
    for token in inline:
        kinds = {child.type.removesuffix("_open").removesuffix("_close") for child in token.children}
        assert kinds <= {"text", "strong", "em", "image"}
        if "image" not in kinds:
            assert awkward in "".join(child.content for child in token.children)
    assert len(inline) == 16


@pytest.mark.parametrize(
    "line", ["1. first", "- item", "+ item", "# title", "> quote", "    code", "---", "a\n\nb"]
)
def test_a_paragraph_of_markdown_stays_one_paragraph(line):
    opening, inline, _ = markdown_tokens(doc.Document("k", "t", "s", [doc.Paragraph(line)]))[8:]
    assert opening.type == "paragraph_open"
    assert "".join(child.content for child in inline.children) == " ".join(line.split())


def test_latex(awkward_document):
    source = latex_files(awkward_document, Path("r.tex"))[Path("r.tex")]
    assert source.count(r"\end{document}") == 1
    for markup in (r"\input", "$x", "50%", "a_b", "--", " &amp;"):
        assert markup not in source


def test_figure(awkward_document, awkward):
    figure = awkward_document.blocks[0].blocks[-1]
    labels = ElementTree.fromstring(render(figure, "svg")).findall(".//{*}text")
    assert [label.text for label in labels].count(awkward) == 3


def test_terminal(samples):
    result = kwikcheck.load(samples["check"])
    result.subject.name, result.subject.params = "[bold]x[/] :smile: \x1b[2J", {}
    assert text(result).startswith("REFUTED  [bold]x[/] :smile: \ufffd[2J\n")


@pytest.mark.parametrize(
    "latex", [r"\input{notes}", r"\href{page}{x}", r"x^^5cinput", r"\frac{", "a$ b $c", "a}{b"]
)
def test_only_plain_mathematics_is_typeset(latex):
    assert mathml(latex) is None


def test_text_in_a_formula_is_not_markup():
    formula = ElementTree.fromstring(mathml(r"x < \text{<b>bold</b>} + \mathrm{n\_states}"))
    assert formula.find(".//b") is None
    assert "".join(formula.itertext()) == "x<<b>bold</b>+n_states"
