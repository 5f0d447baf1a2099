import base64
import copy
import json

import altair
import av
import numpy as np
import pytest
from PIL import Image

from hdgram import HdgramError, datasets, hd
from hdgram.render import files
from tests.drawn import Drawn
from tests.planted import spread_out

CHART = hd(datasets.iris()).color("species")
NASTY = [
    "</script><script>window.broken=1</script>",
    "<b>bold</b>",
    "$5_^$",
    'it\'s "q"',
    "two\nlines",
    "esc\x1bape\x00\uffff",
    "😀",
    "constructor",
    "__proto__",
    "back\\slash",
    "a,b",
]
SHOWN = [*NASTY[:4], "two lines", "escape", *NASTY[6:]]


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        (".png", b"\x89PNG"),
        (".SVG", b"<svg"),
        (".pdf", b"%PDF"),
        (".html", b"<!doctype"),
        (".json", b'{"$schema"'),
    ],
)
def test_each_suffix_gives_its_format(tmp_path, suffix, start):
    assert CHART.save(tmp_path / f"chart{suffix}").read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    (old := tmp_path / "chart.png").write_bytes(b"old")
    old.chmod(0o600)
    with pytest.raises(HdgramError):
        CHART.color("nothing").save(old)

    def full_disk(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(HdgramError, match="No space left"):
        patch.setattr(files.Path, "write_bytes", full_disk)
        CHART.save(old)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [
        ("chart.png", b"old")
    ]
    assert CHART.save(old).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "name",
    [
        "a.b",
        "w [kg]",
        "it's",
        "a:b",
        "back\\slash",
        "dim1",
        'say "x"',
        "constructor",
        "image",
        "c0",
    ],
)
def test_awkward_column_names(name):
    x = spread_out(12, 5)
    assert Drawn(hd({name: x[:, 0], "y": x[:, 1]}).tooltip(name)).texts("axis-title") == [name, "y"]
    drawn = Drawn(hd({name: list("pq") * 6, **dict(zip("tuvwz", x.T, strict=True))}).color(name))
    assert (drawn.count(), drawn.texts("legend-title"), drawn.legend) == (12, [name], ["p", "q"])


def nasty_chart():
    table = {NASTY[0]: NASTY, "x": range(len(NASTY)), "time": [0] * len(NASTY)}
    base = hd(table).xy("x", NASTY[0]).color(NASTY[0], order=NASTY).tooltip(NASTY[0])
    return base.label(NASTY[0]).style(title=NASTY[0] + NASTY[5], width=900)


def test_users_text_stays_text(tmp_path):
    drawn = Drawn(nasty_chart())
    assert drawn.legend[1:] == SHOWN[1:]
    assert set(SHOWN[1:]) <= set(drawn.texts("axis-label")) & set(drawn.texts("mark"))
    assert drawn.count() == len(NASTY)
    for suffix in (".png", ".pdf"):
        assert nasty_chart().save(tmp_path / f"chart{suffix}").stat().st_size > 5_000
    moving = hd({"name": NASTY * 2, "time": [0] * 11 + [1] * 11, "a": range(22), "b": [1, 3] * 11})
    assert (
        moving.label("name").animate(by="name", duration=0.2).save(tmp_path / "chart.gif").exists()
    )


def test_users_text_stays_text_in_a_page(opened):
    page = opened(nasty_chart())
    assert len(page.items()) == len(NASTY)
    assert page.page.evaluate("window.broken") is None
    page.page.mouse.move(*page.positions()[1])
    assert "<b>bold</b>" in page.page.locator(".hd-tooltip").inner_text()


@pytest.mark.parametrize(
    "finish",
    [
        lambda s: s,
        lambda s: s.lines(),
        lambda s: (s | s).brush(),
        lambda s: s.parallel(),
        lambda s: s.filter("name <> 'Secret3'"),
    ],
)
def test_a_chart_holds_only_what_it_shows(tmp_path, finish):
    table = {
        "name": [f"Secret{i}" for i in range(12)],
        "salary": [987654] * 12,
        **dict(zip("abcde", spread_out(12).T, strict=True)),
    }
    page = (
        finish(hd(table, exclude="salary"))
        .save(tmp_path / "chart.html")
        .read_text(encoding="utf-8")
    )
    assert not [word for word in ("Secret3", "Secret5", "987654", "salary") if word in page]


def test_altair_gets_the_chart_and_keeps_its_settings():
    def settings():
        return [
            (r.active, copy.deepcopy(r.options))
            for r in (altair.renderers, altair.data_transformers, altair.theme)
        ]

    before = settings()
    for chart in (CHART, CHART.facet("species"), hd(datasets.subjects()).animate()):
        assert list(chart.to_altair().to_dict()["datasets"].values()) == list(
            chart.to_dict()["datasets"].values()
        )
        chart._repr_mimebundle_()
    assert settings() == before


def test_a_notebook_gets_the_chart_and_a_picture():
    data, _ = CHART._repr_mimebundle_()
    assert data["application/vnd.vegalite.v5+json"] == json.loads(CHART.to_json())
    assert base64.b64decode(data["image/png"]).startswith(b"\x89PNG")


def test_show_opens_a_page(monkeypatch):
    opened = []
    monkeypatch.delitem(__import__("sys").modules, "ipykernel", raising=False)
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    CHART.show()
    assert opened[0].endswith("chart.html")


def test_videos_have_their_length(tmp_path):
    chart = CHART.reduce(dims=3).spin(duration=1)
    with Image.open(chart.save(tmp_path / "c.gif", fps=10)) as gif:
        assert (gif.n_frames, gif.info["duration"], gif.convert("RGB").getpixel((0, 0))) == (
            10,
            100,
            (255,) * 3,
        )
    with av.open(chart.save(tmp_path / "c.mp4", fps=12)) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert len(frames) == 12
    assert np.abs(frames[0].astype(int) - frames[3]).mean() > 1


def test_videos_that_cannot_be_made(tmp_path):
    with pytest.raises(HdgramError, match="does not move"):
        CHART.save(tmp_path / "c.gif")
    with pytest.raises(HdgramError, match="limit is 10,000"):
        CHART.reduce(dims=3).spin(duration=3_000).save(tmp_path / "c.mp4")
    assert not list(tmp_path.iterdir())


def test_a_pdf_spends_few_bytes_on_a_point(tmp_path):
    chart = hd(np.random.default_rng(0).normal(size=(5_000, 2))).color(np.arange(5_000) % 3)
    assert chart.save(tmp_path / "chart.pdf").stat().st_size < 200 * 5_000
