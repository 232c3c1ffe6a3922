"""Reports in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import kwikcheck
from kwikcheck.reports.formats.html import page as html_page
from kwikcheck.results.files import KINDS

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            chromium_sandbox=os.geteuid() != 0,  # root cannot have one
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )


@pytest.fixture
def visit(browser):
    """Opens a file offline. Gives the page, what its console said, and what else it asked for."""
    page = browser.new_page(offline=True)
    said, asked = [], []
    page.on("console", lambda message: said.append(message.text))
    page.on("pageerror", lambda error: said.append(error.message))
    page.on("request", lambda request: asked.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        return page, said, [url for url in asked if url != path.as_uri() and not url.startswith("data:")]

    yield visit
    page.close()


@pytest.mark.parametrize("kinds", [*([kind] for kind in KINDS), ["bound", "lemma", "audit"]], ids="+".join)
def test_report_opens_cleanly_and_fits_a_phone(kinds, samples, visit, tmp_path):
    page, said, asked = visit(kwikcheck.report([samples[kind] for kind in kinds], tmp_path / "report.html"))
    assert (said, asked) == ([], [])
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    assert page.locator(".formula code").count() == 0, "a formula was not typeset"
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_users_text_stays_text(awkward_document, awkward, visit, tmp_path):
    (tmp_path / "report.html").write_text(html_page(awkward_document), encoding="utf-8")
    page, said, asked = visit(tmp_path / "report.html")
    assert (said, asked) == ([], [])
    assert page.locator("b, script").count() == 0
    assert page.text_content("h1") == page.text_content("li") == page.get_attribute("img", "alt") == awkward


def test_a_faulty_page_would_be_noticed(visit, tmp_path):
    (tmp_path / "faulty.html").write_text('<img src="absent.png"><script>console.error("oops")</script>')
    _, said, asked = visit(tmp_path / "faulty.html")
    assert "oops" in said
    assert asked == [(tmp_path / "absent.png").as_uri()]
