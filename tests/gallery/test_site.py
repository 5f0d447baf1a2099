"""The site opens from a folder, fits a phone, and fetches nothing."""

import re
import sys
from urllib.parse import unquote

import pytest
from PIL import Image

from hdgram.gallery import manual, site
from hdgram.gallery.manual.snippets import snippets
from tests.browser import Page
from tests.gallery.built import EXAMPLES, needs_data


@pytest.fixture
def two_examples(monkeypatch):
    """One that draws, and one whose data cannot be downloaded."""

    def no_network(*_):
        raise OSError

    monkeypatch.delenv("HDGRAM_DATA")
    monkeypatch.setattr("pooch.retrieve", no_network)
    chosen = [EXAMPLES["map_1_biplot"], EXAMPLES["differ_4_nfl"]]
    monkeypatch.setattr(site, "examples", lambda: chosen)


def broken_links(folder):
    """What the pages refer to and the site lacks, and what they would fetch from elsewhere."""
    pages, broken = {p: p.read_text(encoding="utf-8") for p in folder.rglob("*.html")}, set()
    for path, page in pages.items():
        for tag, link in re.findall(r'<(a|img|script|link)\b[^>]*?(?:href|src)="([^"]*)"', page):
            if link.startswith("data:") or (tag == "a" and link.startswith("http")):
                continue
            file, _, anchor = re.sub(r"\?[^#]*", "", unquote(link)).partition("#")
            target = (path.parent / file).resolve() if file else path
            if not target.is_file() or (anchor and f'id="{anchor}"' not in pages[target]):
                broken.add(link)
    return broken


def test_without_the_extra_or_the_network(two_examples, browser, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "furo", None)
    index = site.build_site(tmp_path)
    said = capsys.readouterr().err
    assert "hdgram[site]" in said
    assert "differ_4_nfl has only its thumbnail" in said
    assert broken_links(tmp_path) == set()
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
    for path in (index, tmp_path / "map_1_biplot.html"):
        page = Page(context, path)
        assert (len(page.items()), page.problems) == (178, [])
        assert page.page.evaluate("document.documentElement.scrollWidth") == 390
    context.close()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # of Sphinx, about MyST
def test_the_manual_joins_the_site(two_examples, tmp_path, monkeypatch, capsys):
    illustrated = manual.illustrated

    def only_one(path, pictures):  # test_docs.py runs the other pages' examples
        return illustrated(path, pictures) if path.stem == "publishing" else path.read_text("utf-8")

    monkeypatch.setattr(manual, "illustrated", only_one)
    site.build_site(tmp_path)
    assert "WARNING" not in capsys.readouterr().err
    not_built = ("../index.html#", *(f"../{name}.html" for name in EXAMPLES))
    assert [link for link in broken_links(tmp_path) if not link.startswith(not_built)] == []
    assert 'href="manual/index.html"' in (tmp_path / "index.html").read_text("utf-8")
    assert 'src="_images/publishing-0-0.png"' in (tmp_path / "manual/publishing.html").read_text(
        "utf-8"
    )


def test_the_first_pages_chart_needs_no_download():
    assert not needs_data(site.HEADLINE)


def test_a_page_shows_what_its_examples_make(two_examples, tmp_path, capsys, monkeypatch):
    blocks = (
        "from hdgram import datasets, hd\niris = hd(datasets.iris())\niris.style(width=200)",
        "iris.save('left.json')\niris.aggregate('species').collect()['species', 'n']\nprint('hi')",
        "penguins = hd(datasets.penguins())",
        "penguins.tour()",
    )
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text("".join(f"```python\n{code}\n```\n\n" for code in blocks) + "End")
    first, second, third, fourth = manual.illustrated(page, tmp_path).split("```python")[1:]
    with Image.open(tmp_path / "page-0-0.png") as picture:
        assert f"(page-0-0.png){{.chart w={picture.width // 2}px}}" in first
    assert re.search(r"(?s)```text\n.*virginica +. 50.*\nhi\n```", second)
    assert (third, fourth) == (f"\n{blocks[2]}\n```\n\n", f"\n{blocks[3]}\n```\n\nEnd")
    assert "page.md lacks a picture" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"page.md", "page-0-0.png"}


def test_a_chart_that_others_build_on_gets_no_picture():
    page = """```pycon
>>> iris = hd(datasets.iris())
>>> colored = iris.color("species")
>>> colored.show()  # doctest: +SKIP
>>> iris.parallel()
```"""
    results = snippets(page)[0].run({})
    assert [chart.to_code().split(".")[-1] for chart in results.shown] == [
        "color('species')",
        "parallel()",
    ]
