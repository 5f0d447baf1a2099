import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

if "PYTEST_XDIST_WORKER" in os.environ:  # idle threads would spin on the other worker's core
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")

SHARED = Path(os.environ.get("HDGRAM_SHARED", Path(__file__).parents[2] / "shared"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def needs(available, reason):
    """Skip for want of something, except in CI, where it must be there."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path_factory):
    """No test downloads anything, or finds an earlier download."""
    monkeypatch.setenv("HDGRAM_DATA", str(SHARED / "data"))
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path_factory.mktemp("cache"))
    monkeypatch.setattr("hdgram.datasets.download.BASE_URL", "http://127.0.0.1:9")


@pytest.fixture(scope="session")
def data():
    needs((SHARED / "data").is_dir(), f"the case-study data is not in {SHARED / 'data'}")
    return SHARED / "data"


@pytest.fixture(scope="session")
def oracles():
    needs((SHARED / "oracles").is_dir(), f"the reference values are not in {SHARED / 'oracles'}")
    return SHARED / "oracles" / "tours"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    needs(program, "chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a chart's HTML page. Any request beyond the page, error or warning fails the test."""
    from tests.browser import Page, plain_page

    pages = []

    def open_(chart, *, plain=False, width=1500, **options):
        context = browser.new_context(
            offline=True,
            timezone_id="America/Los_Angeles",
            viewport={"width": width, "height": 1100},
            **options,
        )
        path = tmp_path / f"{len(pages)}.html"
        pages.append(Page(context, plain_page(chart, path) if plain else chart.save(path)))
        return pages[-1]

    yield open_
    for page in pages:
        page.page.context.close()
    assert [problem for page in pages for problem in page.problems] == []


@pytest.fixture(params=["page", "json"])
def either(request, opened):
    """For what must work in plain Vega-Lite too."""
    return partial(opened, plain=request.param == "json")
