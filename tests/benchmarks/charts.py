"""Drawing, saving and playing, warm and from a new process."""

import compileall
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hypertools
import matplotlib.pyplot as plt
import numpy as np
import vl_convert
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_digits

import hdgram
from hdgram import datasets, hd
from tests.benchmarks.tools import SCRATCH, compare, in_new_process, row, timed

PNG, GIF = str(SCRATCH / "chart.png"), str(SCRATCH / "chart.gif")
OURS = (
    "from hdgram import hd, datasets\nhd(datasets.digits()).reduce({!r}).color('digit').save({!r})"
)
DIGITS = "from sklearn.datasets import load_digits\nx, y = load_digits(return_X_y=True)\n"
RNG = np.random.default_rng(0)
# As pip does, and did for the peers. An editable install may have no bytecode.
compileall.compile_dir(Path(hdgram.__file__).parent, quiet=1)


def bench_import():
    for code in ("import hdgram", "from hdgram import hd"):
        compare(
            f"`{code}`",
            lambda c=code: in_new_process(c),
            "Polars with NumPy",
            lambda: in_new_process("import polars, numpy"),
        )


def bench_new_process():
    theirs = (
        f"{DIGITS}import hypertools\nhypertools.plot(x, '.', hue=y, ndims=2, show=False, "
        f"save_path={PNG!r})"
    )
    compare(
        "PCA of digits to PNG, new process",
        lambda: in_new_process(OURS.format("pca", PNG)),
        "HyperTools",
        lambda: in_new_process(theirs),
        patience=30,
    )
    script = (
        f"{DIGITS}import matplotlib.pyplot as p, sklearn.manifold as m\n"
        f"p.scatter(*m.TSNE().fit_transform(x).T, c=y)\np.savefig({PNG!r})"
    )
    for job, cache in (
        ("kernels cached", dict),
        ("first run", lambda: {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=SCRATCH)}),
    ):
        compare(
            f"t-SNE of digits to PNG, {job}",
            lambda c=cache: in_new_process(OURS.format("tsne", PNG), **c()),
            "scikit-learn and matplotlib",
            lambda: in_new_process(script),
            patience=30,
        )


_STAGES = {
    "Python, NumPy and Polars": "import numpy, polars",
    "hdgram and the data": "from hdgram import hd, datasets\ns = hd(datasets.digits())",
    "Importing numba and SciPy": "import hdgram.methods.manifold.tsne",
    "Loading the cached kernels": "s.sample(50).reduce('tsne').color('digit').collect()",
    "t-SNE": "(s := s.reduce('tsne').color('digit')).collect()",
    "Starting Vega and drawing": f"s.save({PNG!r})",
}


def bench_stages_of_a_new_process():
    code = "import time\n" + "".join(f"{c}\nprint(time.time())\n" for c in _STAGES.values())

    def laps():
        start, printed = time.time(), subprocess.check_output([sys.executable, "-c", code])
        return np.diff([start, *map(float, printed.split()), time.time()])

    names = [*_STAGES, "Python's exit"]
    for name, seconds in zip(names, np.median([laps() for _ in range(7)], axis=0), strict=True):
        row(name, f"{seconds:.2f}")


def bench_warm_png():
    x, y = load_digits(return_X_y=True)
    text = hd(x).color(y).to_json()
    compare(
        "PCA of digits to PNG, warm",
        lambda: hd(x).color(y).save(PNG),
        "vl-convert alone",
        lambda: vl_convert.vegalite_to_png(text, scale=2),
    )


def bench_gif():
    paths = list(RNG.normal(size=(2, 300, 10)).cumsum(axis=1))

    def theirs():
        hypertools.plot(paths, animate=True, duration=4, frame_rate=25, show=False, save_path=GIF)
        plt.close("all")

    compare(
        "100-frame GIF of two 3-D trajectories",
        lambda: hd(paths).reduce(dims=3).animate(duration=4).spin().save(GIF),
        "HyperTools",
        theirs,
        patience=12,
    )


def bench_many_points():
    x, labels = RNG.normal(size=(1_000_000, 2)), RNG.integers(8, size=1_000_000)

    def theirs():
        plt.scatter(*x.T, c=labels, s=1)
        plt.savefig(PNG)
        plt.close("all")

    size = len(hd(x).color(labels).to_json())
    compare(
        "1,000,000 coloured points to PNG",
        lambda: hd(x).color(labels).save(PNG),
        "matplotlib",
        theirs,
        lambda *_: f"JSON {size / 1e6:.2f} MB",
    )


def bench_json():
    spec = hd(RNG.normal(size=(10_000, 20))).reduce().color(RNG.integers(8, size=10_000))
    row(
        "Restyling 10,000 rows, to JSON",
        timed(lambda: spec.style(title="Again").to_json())[0],
        "",
        "",
        "",
        "",
    )
    x = RNG.normal(size=(5_000, 10))
    seconds, text = timed(lambda: hd(x).tour(frames=300).to_json())
    row(
        "300-frame tour of 5,000 × 10, to JSON",
        seconds,
        "",
        "",
        "",
        f"JSON {len(text) / 1e6:.2f} MB",
    )


_FRAME_RATE = """async () => {
  let drawn = 0;
  view.addSignalListener("frame", () => drawn++);
  await new Promise((done) => setTimeout(done, 3000));
  return drawn / 3;
}"""


def bench_playback():
    x, labels = RNG.normal(size=(2_000, 10)), RNG.integers(5, size=2_000)
    spec = hd(x).color(labels)
    charts = {
        "tour": spec.tour(),
        "spinning cube": spec.reduce(dims=3).spin(),
        "morph": spec.reduce(["pca", "tsne"]).animate(on="method"),
    }
    charts["36 fMRI trajectories"] = (
        hd(datasets.fmri()).reduce().color("group").animate(by="subject")
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, chart in charts.items():
            page.goto(chart.save(SCRATCH / "chart.html").as_uri())
            page.wait_for_function("window.view && view.signal('frame') > 10")
            row(
                f"Playing in Chromium: {name}",
                "",
                "",
                "",
                "",
                f"{page.evaluate(_FRAME_RATE):.0f} frames a second",
            )
