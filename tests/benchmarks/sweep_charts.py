"""The sweep's charts and outputs. A chart goes to PNG unless its name says otherwise."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.animation import FuncAnimation
from scipy.spatial import ConvexHull
from scipy.stats import gaussian_kde
from sklearn.decomposition import PCA

from tests.benchmarks.sweep_steps import scores
from tests.benchmarks.sweep_tables import features, keys
from tests.benchmarks.tools import SCRATCH


def ours(finish, suffix="png"):
    return lambda spec: finish(spec.color("kind")).save(SCRATCH / f"chart.{suffix}")


def theirs(draw, suffix="png"):
    def save(frame):
        draw(frame)
        plt.savefig(SCRATCH / f"chart.{suffix}", dpi=200)
        plt.close("all")

    return save


def points(frame, dims=2, then=lambda own: None):
    """A scatter with a legend, and whatever else is drawn for each colour."""
    y, axes = scores(frame, dims), plt.axes(projection="3d" if dims == 3 else None)
    for kind, rows in keys(frame).groupby("kind").indices.items():
        axes.scatter(*y[rows].T, s=4, label=kind)
        then(y[rows])
    axes.legend(loc="upper right")


def with_each(draw):
    return theirs(lambda frame: points(frame, then=draw))


def contours(y):
    grid = np.meshgrid(*np.linspace(y.min(axis=0), y.max(axis=0), 50).T)
    plt.contour(*grid, gaussian_kde(y.T)(np.reshape(grid, (2, -1))).reshape(50, 50), 3)


def ellipse(y):
    angles = np.linspace(0, 2 * np.pi, 64)
    outline = 2.45 * np.linalg.cholesky(np.cov(y.T)) @ [np.cos(angles), np.sin(angles)]
    plt.fill(*(outline.T + y.mean(axis=0)).T, alpha=0.1)


def lines(frame):
    y = scores(frame)
    for rows in keys(frame).groupby("subject").indices.values():
        plt.plot(*y[rows].T)


def facets(frame):
    y, (_, panels) = scores(frame), plt.subplots(2, 3, sharex=True, sharey=True)
    for axes, rows in zip(panels.flat, keys(frame).groupby("kind").indices.values(), strict=False):
        axes.scatter(*y[rows].T, s=4)


def spinning(suffix):
    def save(frame):
        points(frame, 3)
        turn = FuncAnimation(plt.gcf(), lambda f: plt.gca().view_init(20, 36 * f), 10)
        turn.save(SCRATCH / f"chart.{suffix}", writer="pillow")
        plt.close("all")

    return save


def same(spec):
    return spec


def spin(spec):
    return spec.reduce(dims=3).spin(duration=0.4)


def toured(spec, **options):
    return spec.reduce(dims=10).tour(**options)


JOBS = {
    "points": (ours(same), theirs(points)),
    **{f"points to {s}": (ours(same, s), theirs(points, s)) for s in ("svg", "pdf")},
    "points in a notebook": (lambda s: s.color("kind")._repr_mimebundle_(), theirs(points)),
    **{f"points to {s}": (ours(same, s), None) for s in ("html", "json", "hd.json")},
    "to_dict": (lambda s: s.color("kind").to_dict(), None),
    "to_altair": (lambda s: s.color("kind").to_altair(), None),
    "widget": (lambda s: s.color("kind").widget(), None),
    "spin to gif": (ours(spin, "gif"), spinning("gif")),
    "spin to mp4": (ours(spin, "mp4"), None),
    "cube": (ours(lambda s: s.reduce(dims=3)), theirs(lambda f: points(f, 3))),
    "facet": (ours(lambda s: s.facet("kind")), theirs(facets)),
    "lines": (ours(lambda s: s.lines(by="subject").color("subject")), theirs(lines)),
    "density": (ours(lambda s: s.density()), with_each(contours)),
    "density histogram": (
        ours(lambda s: s.xy("f0").density(kind="histogram")),
        theirs(lambda f: [plt.hist(own, 30, alpha=0.5) for _, own in f.groupby("kind")["f0"]]),
    ),
    "hull": (
        ours(lambda s: s.hull()),
        with_each(lambda y: plt.fill(*y[ConvexHull(y).vertices].T, alpha=0.1)),
    ),
    "ellipse": (ours(lambda s: s.ellipse()), with_each(ellipse)),
    "trend": (
        ours(lambda s: s.trend()),
        with_each(lambda y: plt.axline((0, (fit := np.polyfit(*y.T, 1))[1]), slope=fit[0])),
    ),
    "parallel": (
        ours(lambda s: s.parallel()),
        theirs(
            lambda f: pd.plotting.parallel_coordinates(f.drop(columns=["subject", "time"]), "kind")
        ),
    ),
    "splom": (
        ours(lambda s: s.reduce(dims=5).splom()),
        theirs(lambda f: pd.plotting.scatter_matrix(pd.DataFrame(scores(f, 5)))),
    ),
    "scree": (
        ours(lambda s: s.scree(10, measures=["explained_variance"])),
        theirs(lambda f: plt.plot(PCA(10).fit(features(f)).explained_variance_ratio_.cumsum())),
    ),
    "correlations": (
        ours(lambda s: s.correlations()),
        theirs(lambda f: plt.colorbar(plt.imshow(np.corrcoef(features(f).T)))),
    ),
    "crosstab": (
        ours(lambda s: s.crosstab("kind", "subject")),
        theirs(lambda f: plt.imshow(pd.crosstab(keys(f)["kind"], keys(f)["subject"]))),
    ),
    **{
        name: (ours(finish), None)
        for name, finish in {
            "size, shape, opacity": lambda s: s.size("time").shape("kind").opacity("subject"),
            "label, tooltip": lambda s: s.label("time").tooltip("subject"),
            "style": lambda s: s.style(theme="dark", width=800, height=600),
            "trend lowess": lambda s: s.trend("lowess"),
            "swarm": lambda s: s.xy("kind", "f0").swarm(),
            "edges": lambda s: s.edges(),
            "axes": lambda s: s.axes(),
            "image": lambda s: s.image((5, len(s.fit().features) // 5)),
            "boundary": lambda s: s.reduce().boundary("lda"),
            "model": lambda s: s.reduce(dims=3).model("pca"),
            "brush": lambda s: (s | s.xy("f0", "f1")).brush(),
            "dual": lambda s: s.dual(),
            "profile": lambda s: s.factors(2).profile(),
        }.items()
    },
    "animate to html": (ours(lambda s: s.color("subject").animate(by="subject"), "html"), None),
    "tour to html": (ours(toured, "html"), None),
    "guided tour to html": (ours(partial(toured, kind="guided"), "html"), None),
    **{
        f"{kind} tour to html": (ours(partial(toured, kind=kind, **options), "html"), None)
        for kind, options in {
            "little": {},
            "local": {},
            "radial": {"variable": "dim1"},
            "planned": {"path": np.stack([np.eye(10, 2, -j) for j in (0, 2, 4)])},
            "anomaly": {"reference": (np.zeros(10), np.eye(10))},
        }.items()
    },
    "path": (lambda s: toured(s).path(), None),
}
