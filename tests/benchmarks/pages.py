"""A page's size, and how soon it answers, in headless Chromium with no GPU."""

import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

from hdgram import hd
from tests.benchmarks.tools import SCRATCH, row, timed

_FRAME_RATE = """async (step) => {
  const act = new Function("t", step), start = performance.now();
  let frames = 0;
  for (; performance.now() - start < 3000; frames++) {
    act(frames);
    await new Promise(requestAnimationFrame);
  }
  return 1000 * frames / (performance.now() - start);
}"""
_WAIT = """async (step) => {
  const act = new Function("t", step), times = [];
  for (let t = 0; t < 5; t++) {
    await new Promise((done) => setTimeout(done, 400));
    const start = performance.now();
    act(t);
    await chart.view.runAsync();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}"""
_MIDDLE = """const {left, top, width, height} = chart.plots[0].box;
const x = left + width / 2, y = top + height / 2;"""
_LASSO = """const drag = chart.pointer.drag([x, y], {altKey: true});
for (let a = 0; a < 6; a += 0.1) drag.move([x + 150 * Math.cos(a), y + 150 * Math.sin(a)]);
drag.end();"""
_KEYSTROKE = """chart.selection.regions.clear();
chart.toolbar.box.value = "m 1234".slice(0, t + 1);
chart.toolbar.box.oninput();"""


def clusters(rows, dims):
    rng = np.random.default_rng(0)
    kinds = rng.integers(10, size=rows)
    x = 3 * rng.normal(size=(10, dims))[kinds] + rng.normal(size=(rows, dims))
    return pl.DataFrame(x).with_columns(kind=pl.Series(list("abcdefghij")).gather(kinds))


@contextmanager
def opened(chart):
    path = chart.save(SCRATCH / "page.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, start = browser.new_page(viewport={"width": 1280, "height": 900}), time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate("chart.ready.then(() => new Promise(requestAnimationFrame))")
        yield page, time.perf_counter() - start, path.stat().st_size / 1e6


def bench_zoom():
    with opened(hd(clusters(1_000_000, 2)).color("kind")) as (page, seconds, size):
        row("First picture of 1,000,000 rows", f"{seconds:.2f} s", f"{size:.1f} MB")
        gestures = {
            "Zoom": "chart.pointer.zoom(t % 40 < 20 ? 1.03 : 1 / 1.03, [x, y])",
            "Pan": "chart.pointer.zoom(1, [x, y], [t % 40 < 20 ? 2 : -2, 0])",
        }
        for name, step in gestures.items():
            row(name, f"{page.evaluate(_FRAME_RATE, _MIDDLE + step):.0f} frames a second")


def bench_answers():
    table = clusters(1_000_000, 2).with_columns(name=pl.format("Item {}", pl.int_range(pl.len())))
    with opened(hd(table).color("kind").search("name")) as (page, seconds, size):
        row("The same with a different text in each row", f"{seconds:.2f} s", f"{size:.1f} MB")
        page.focus("input[type=search]")
        jobs = {
            "Hover": "chart.pointer.hover([x + t, y])",
            "Lasso": _LASSO,
            "Search keystroke": _KEYSTROKE,
        }
        for name, step in jobs.items():
            times = page.evaluate(_WAIT, _MIDDLE + step)
            row(name, f"{times[2]:.0f} ms", f"{times[-1]:.0f} ms at worst")


def bench_tour():
    for rows in (100_000, 1_000_000):
        with opened(hd(clusters(rows, 10)).color("kind").tour()) as (page, seconds, size):
            rate = f"{page.evaluate(_FRAME_RATE, ''):.0f} frames a second"
            row(f"Tour of {rows:,} × 10", rate, f"first picture {seconds:.2f} s", f"{size:.1f} MB")


def bench_writing():
    """Embedding Atlas writes a folder or an archive, either of which needs a server."""
    import embedding_atlas
    from embedding_atlas.data_source import DataSource

    table, static = clusters(1_000_000, 2), Path(embedding_atlas.__file__).with_name("static")
    frame = table.to_pandas()
    props = {"props": {"data": {"id": "row", "projection": {"x": "column_0", "y": "column_1"}}}}

    def source():
        return DataSource("bench", frame.assign(row=np.arange(len(frame))), props)

    hd(table[:10]).to_html()
    ours, _ = timed(lambda: hd(table).color("kind").save(SCRATCH / "page.html"))
    peers = {
        "folder": lambda: source().export_to_folder(str(static), str(SCRATCH / "atlas")),
        "archive": lambda: (SCRATCH / "atlas.zip").write_bytes(source().make_archive(str(static))),
    }
    for name, export in peers.items():
        theirs, _ = timed(export)
        row("Writing the page", ours, f"Embedding Atlas, {name}", theirs, f"{theirs / ours:.1f}×")
