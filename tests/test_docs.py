"""Every example in the README, the manual and the docstrings runs, and what it builds draws."""

import doctest
import inspect
import json
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hdgram
from hdgram import datasets, hd, shapes
from hdgram.datasets import studies
from hdgram.gallery.manual.snippets import snippets
from hdgram.spec import Chart
from scripts.notebook import notebook
from scripts.reference import documented, reference
from tests.drawn import Drawn
from tests.planted import spread_out

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MEMBERS = [m for members in documented().values() for m in members if not isinstance(m, property)]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page):
    return [own.code for own in snippets(page.read_text(encoding="utf-8")) if not own.is_doctest]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.stem != "extending"],
    ids=lambda page: page.name,
)
def test_pages(page, request):
    if any(f"datasets.{study}(" in "".join(blocks(page)) for study in vars(studies)):
        request.getfixturevalue("data")
    names, drawn = {}, 0
    for snippet in snippets(page.read_text(encoding="utf-8")):
        charts = snippet.run(names).shown
        with warnings.catch_warnings(action="ignore", category=hdgram.HdgramWarning):
            drawn += sum(bool(chart.to_dict()["datasets"]) for chart in charts)  # some are unscaled
    assert drawn


def test_extensions_run_from_outside_the_package(tmp_path):
    (tmp_path / "mine.py").write_text("\n".join(blocks(ROOT / "docs" / "extending.md")), "utf-8")
    code = "import mine; mine.flowers.drop_rare().save('mine.hd.json')"
    subprocess.run(
        [sys.executable, "-W", "error", "-W", "ignore::ResourceWarning", "-c", code], check=True
    )
    assert {path.stem for path in tmp_path.glob("*.png")} == {"clipped", "common", "spiders"}
    with pytest.raises(hdgram.HdgramError, match="'spider'.*registered first"):
        hdgram.load("mine.hd.json")
    assert "mine" not in sys.modules


@pytest.mark.parametrize("member", MEMBERS, ids=lambda member: member.__name__)
def test_docstrings(member):
    names = {"hdgram": hdgram, "hd": hd, "datasets": datasets, "shapes": shapes, "np": np}
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(member), names, member.__name__, None, 0
    )
    assert example.examples
    assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
    if "chart" in example.globs:
        drawn = Drawn(example.globs["chart"])
        assert sum(map(drawn.count, ("symbol", "line", "rect", "rule")))


def test_the_table_of_other_tools_calls():
    from anndata import AnnData

    x, rng = spread_out(60), np.random.default_rng(0)
    counts, kinds = rng.poisson(3, (60, 30)), {"kind": list("abc") * 20, "donor": list("de") * 30}
    names = {
        "counts": counts,
        "sites": pl.DataFrame(counts).with_columns(depth=x[:, 0]),
        "items": rng.normal(size=(60, 4)) + rng.normal(size=(60, 1)),
        "answers": pl.DataFrame(kinds),
        "mixed": pl.DataFrame({**kinds, "size": x[:, 0]}),
        "adata": AnnData(counts.astype(float), kinds),
        "hd": hd,
        "x": x,
        "a": x[:30],
        "b": x[30:],
        "y": np.arange(60) % 3,
        "start": np.eye(5, 2),
        "path": [np.eye(5, 2), np.eye(5, 2, -2)],
    }
    calls = re.findall(
        r"\| `(hd\(.*)` \|", (ROOT / "docs" / "migrating.md").read_text(encoding="utf-8")
    )
    assert len(calls) > 25
    for call in calls:
        result = eval(call, names)
        assert len(result.to_dict()["datasets"] if isinstance(result, Chart) else result), call


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "gallery" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.+\]\(docs/(\w+\.md)\) \|", PAGES[0].read_text("utf-8"))
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_generated_pages_are_current():
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == reference()
    assert json.loads((ROOT / "docs" / "tutorial.ipynb").read_text(encoding="utf-8")) == notebook()


def test_the_tutorial_runs_as_a_notebook():
    import nbclient
    import nbformat

    ran = nbclient.execute(nbformat.read(ROOT / "docs" / "tutorial.ipynb", 4), timeout=300)
    shown = [output.get("data", {}) for cell in ran.cells for output in cell.get("outputs", ())]
    assert (
        sum({"application/vnd.vegalite.v5+json", "image/png"} <= data.keys() for data in shown) == 7
    )
