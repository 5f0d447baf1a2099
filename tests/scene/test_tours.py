import numpy as np
import pytest
from matplotlib.path import Path
from scipy import linalg, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

from hdgram import HdgramError, datasets, hd, shapes
from hdgram.scene.guides.spacing import text_boxes
from tests.drawn import Drawn
from tests.planted import disparity, spread_out
from tests.render.test_browser import assert_video_matches_browser, brush_left

IRIS = hd(datasets.iris()).normalize().color("species")
X = IRIS.to_numpy()


def first_plot(spec):
    return next(spec._scene().figure.plots())


@pytest.mark.parametrize("interpolate", ["geodesic", "givens"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "little"},
        {"kind": "local"},
        {"kind": "radial", "variable": "sepal_width"},
        {"dims": 1},
        {"dims": 3},
        {"kind": "planned", "path": [np.eye(4)[:, :2], np.eye(4)[:, 2:]]},
    ],
    ids=lambda options: str(options.get("kind", options)),
)
def test_speed_is_constant_and_loops_close(options, interpolate):
    frames = IRIS.tour(**options, interpolate=interpolate, frames=600, duration=15).path()
    steps = np.linalg.norm(np.roll(frames, -1, axis=0) - frames, axis=(1, 2))
    assert steps.max() < 1.03 * np.median(steps)
    assert np.mean(steps > 0.97 * np.median(steps)) > 0.96  # a step that turns a corner cuts it
    np.testing.assert_allclose(
        frames.mT @ frames,
        np.broadcast_to(np.eye(frames.shape[2]), (600, *[frames.shape[2]] * 2)),
        atol=1e-9,
    )


def test_a_planned_tour_replays_a_path():
    for frames in (IRIS.tour(frames=90).path(), IRIS.tour("guided").path()):
        np.testing.assert_allclose(IRIS.tour("planned", path=frames).path(), frames, atol=1e-12)


def test_a_radial_tour_removes_its_variable_and_shows_it_whole():
    shares = np.linalg.norm(IRIS.tour("radial", variable="sepal_length").path()[:, 0], axis=1)
    assert shares.min() < 0.01 < 0.999 < shares.max()


def test_a_guided_tour_returns_without_a_jump_and_its_still_is_the_best():
    spec = IRIS.tour("guided", index="lda")
    bases = first_plot(spec).coordinates.bases
    assert np.linalg.norm(np.roll(bases, 1, axis=0) - bases, axis=(1, 2)).max() < 0.05
    assert disparity(Drawn(spec).positions()[:150], X @ spec.path()[-1]) < 1e-5


@pytest.mark.parametrize(
    "index",
    [
        "holes",
        "skewness",
        "dcor",
        "splines",
        "stringy",
        lambda y: -np.abs(np.square(y).sum(axis=1) - 2).mean(),
    ],
)
def test_pursuit_finds_a_planted_plane(index):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 300)
    ring, t = np.column_stack([np.cos(angles), np.sin(angles)]), rng.uniform(-1, 1, 300)
    planted = {
        "skewness": rng.exponential(size=(300, 2)),
        **dict.fromkeys(["dcor", "splines", "stringy"], np.column_stack([t, np.cos(4 * t)])),
    }
    x = stats.zscore(np.hstack([planted.get(index, ring), rng.normal(size=(300, 2))]))
    weights = hd(x).reduce("pursuit", index=index).fit().loadings.drop("dimension").to_numpy()
    assert np.square(weights[:2]).sum() > 1.8


def test_pda_copes_with_more_features_than_rows():
    spec = hd(spread_out(12, 30)).normalize().color(list("ab") * 6)
    with pytest.raises(HdgramError, match="pda"):
        spec.tour("guided", index="lda").path()
    assert np.isfinite(spec.tour("guided", index="pda").path()).all()


def test_pda_of_a_wide_table_is_the_exact_optimum():
    classes = np.arange(45) % 3
    x = stats.zscore(
        np.random.default_rng(0).normal(size=(45, 400)) + classes[:, None] ** 2, ddof=1
    )
    spec = hd(x).reduce("pursuit", index="pda", target=classes)
    means = np.array([x[classes == c].mean(axis=0) for c in range(3)])
    within, total = (0.8 * own.T @ own + 9 * np.eye(400) for own in (x - means[classes], x))
    ratios, axes = linalg.eigh(within, total, subset_by_index=(0, 1))
    found = spec.fit().loadings.drop("dimension").to_numpy()
    assert linalg.subspace_angles(found, axes).max() < 1e-8
    assert f"PDA index {1 - ratios.prod():.3f}" in spec.explain()


def test_the_anomaly_tour_finds_what_no_pair_shows():
    frame = datasets.hidden_outlier()
    spec = hd(frame).normalize().tour("anomaly", reference=frame[1:])
    y = spec.to_numpy() @ spec.path()[-1]
    distances = np.einsum("ij,ji->i", y, np.linalg.solve(np.cov(y[1:].T), y.T))
    assert distances[0] > 5 * distances[1:].max()
    assert Drawn(spec).legend == ["inside", "outside"]


def test_a_slice_keeps_the_share_asked_for_and_shows_a_hollow():
    spec = hd(shapes.sphere(3, 2_000)).tour(slice=0.2)
    assert "holds 20% of rows" in Drawn(spec).subtitle
    items = [item for item in Drawn(spec).items()[:2_000] if item["fillOpacity"] == 1]
    radii = np.array([np.hypot(item["x"] - 210, item["y"] - 210) for item in items])
    assert len(items) == pytest.approx(400, abs=60)
    assert radii.min() > 0.85 * radii.max()


def test_sage_spreads_a_ball_evenly():
    places = Drawn(hd(shapes.sphere(10, 2_000, solid=True)).tour(sage=True)).positions()[:2_000]
    assert stats.kstest(np.square((places - 210) / 200).sum(axis=1), "uniform").statistic < 0.05


def test_no_row_ever_leaves_the_view():
    plot = first_plot(IRIS.tour())
    assert (
        np.abs(plot.layers[0].rows.at @ plot.coordinates.bases).max() < plot.coordinates.x.domain[1]
    )


def test_the_rows_reach_every_side_of_the_view():
    view = first_plot(IRIS.tour(frames=200))
    system, at = view.coordinates, view.layers[0].rows.at
    seen = np.vstack([system.pixels(at @ basis, 1, 1) for basis in system.bases])
    assert np.ptp(seen, axis=0).min() > 0.85


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_the_axes_names_never_meet(name):
    _, circle = hd(getattr(datasets, name)()).normalize().tour(frames=100)._scene().figure.plots()
    (names,) = (own.rows for own in circle.layers if own.shape == "text" and own.halo)
    system, sides = circle.coordinates, text_boxes(names.text.to_list(), 10) - 3
    for frame, basis in enumerate(system.bases):
        own = names.frame == frame
        centres = system.pixels(names.at[own] @ basis, circle.width, circle.height)
        centres += names.nudge[own] * [1, -1]
        gaps = np.abs(centres[:, None] - centres) - (sides[own, None] + sides[own]) / 2
        assert (gaps < 0).all(axis=2).sum() == own.sum() > 1


def test_weights_are_headed_and_named_after_the_users_columns():
    assert {"across", "up", "sepal_length"} <= set(Drawn(IRIS.tour(frames=20)).texts("mark"))
    fields = hd(datasets.weather(), exclude=["east", "north"]).normalize("sphere")
    drawn = Drawn(fields.tour(dims=1, frames=20).xy("east", "north"))
    assert {"pressure", "warmth", "wind", "rain"} <= set(drawn.texts("mark"))
    assert drawn.texts("legend-title") == ["weighted sum"]


def test_a_mesh_on_its_own_map_is_hexagons_that_hold_every_row():
    tsne = IRIS.reduce("tsne")
    dots, bins = (own.rows for own in first_plot(tsne.model(tsne)).layers)
    inside = [Path(corners).contains_points(dots.at) for corners in bins.at.reshape(-1, 6, 2)]
    assert (np.sum(inside, axis=0) == 1).all()


def test_data_is_shipped_once():
    assert len(hd(spread_out(5_000, 10)).tour(frames=300).to_json()) < 1_000_000
    assert str(IRIS.tour(dims=3).to_dict()["datasets"]).count("setosa") == 50


def test_boundaries_are_the_classifiers():
    frame = datasets.iris()
    x = frame["petal_length", "sepal_width"].to_numpy()
    (layer, _) = first_plot(
        hd(frame).xy("petal_length", "sepal_width").boundary("lda", "species")
    ).layers
    probes = np.random.default_rng(0).uniform(x.min(axis=0), x.max(axis=0), (500, 2))
    shaded = np.full(500, -1)
    for path in np.unique(layer.rows.path):
        own = layer.rows.path == path
        shaded[Path(layer.rows.at[own]).contains_points(probes)] = layer.rows.channels[
            "color"
        ].values[own][0]
    assert (
        np.mean(
            shaded
            == LinearDiscriminantAnalysis().fit(x, frame["species"].to_physical()).predict(probes)
        )
        > 0.99
    )


def test_a_models_error():
    residual = np.sqrt(np.square(np.linalg.svd(X, compute_uv=False)[2:]).sum() / 150)
    assert (
        f"PCA plane (root mean square error {residual:.3g})"
        in Drawn(IRIS.tour().model(IRIS.reduce())).subtitle
    )
    assert "t-SNE mesh" in Drawn(IRIS.tour().model("tsne")).subtitle
    with pytest.raises(HdgramError, match="own rows"):
        IRIS.tour().model(hd(spread_out(150)).reduce()).to_dict()


def test_a_mixtures_ellipses_are_its_own_components():
    rows = (
        first_plot(IRIS.cluster("gmm", 3, covariance="spherical").color("cluster").tour().ellipse())
        .layers[0]
        .rows
    )
    assert np.ptp(np.linalg.norm(rows.to - rows.at, axis=1).reshape(3, 4), axis=1).max() < 1e-9


def test_a_reference_ellipse_is_the_references():
    frame = datasets.iris()
    own = first_plot(IRIS.tour().ellipse()).layers[0].rows.take(np.arange(4))
    given = first_plot(IRIS.tour().ellipse(reference=frame.filter(species="setosa"))).layers[0].rows
    np.testing.assert_allclose(given.at, own.at, atol=1e-12)
    np.testing.assert_allclose(np.abs(given.to - given.at), np.abs(own.to - own.at), atol=1e-9)


def test_simplexes():
    corners = Drawn(hd(np.eye(3)).simplex())
    assert {"x1", "x2", "x3"} == set(corners.texts("mark"))
    assert np.ptp(np.linalg.norm(np.diff(corners.positions()[[0, 1, 2, 0]], axis=0), axis=1)) < 0.1
    assert hd(np.eye(5)).simplex().path().shape[1:] == (4, 2)
    with pytest.raises(HdgramError, match="sum to one"):
        hd(np.ones((3, 3))).simplex().collect()


DISPLAYS = {
    "points": lambda: IRIS.tour().ellipse().axes().label("species"),
    "outlines": lambda: IRIS.tour(frames=60).density().hull().trend(),
    "slice": lambda: IRIS.tour(slice=0.4, anchor=[0.5, 0, 0, 0], frames=60).boundary("tree"),
    "sage": lambda: IRIS.tour(sage=2).lines(by="species"),
    "density": lambda: IRIS.tour(dims=1),
    "histogram": lambda: IRIS.tour(dims=1).density("histogram").points(),
    "stereo": lambda: IRIS.tour(dims=3),
    "parallel": lambda: IRIS.tour(dims=3).parallel(),
    "splom": lambda: IRIS.tour(dims=3).splom(),
    "image": lambda: (
        hd(datasets.weather(), exclude=["east", "north"]).tour(dims=1).xy("east", "north")
    ),
    "guided": lambda: IRIS.tour("guided", frames=200).facet("species"),
}


@pytest.mark.parametrize("name", DISPLAYS)
def test_each_display_is_valid_and_plays_as_its_video_does(opened, name):
    chart = DISPLAYS[name]().style(caption=False, legend=False)
    assert "sepal_length" in " ".join(Drawn(chart).texts("mark")) or name == "image"
    assert_video_matches_browser(opened(chart), chart, 0.2)


def test_features_out_of_view_have_no_label_and_no_negative_zero(opened):
    page = opened(chart := IRIS.tour("radial", variable="petal_length", start=np.eye(4, 2) - 1e-3))
    page.pause()
    page.scrub(0)
    items = page.items("text", 1)
    on_axes = {i["text"] for i in items if i.get("stroke")}  # only these have a halo
    assert on_axes == {"sepal_length", "sepal_width"}
    assert sorted(i["text"] for i in items if i["text"][0] in "+−") == ["+0.00"] * 6 + ["+1.00"] * 2
    assert_video_matches_browser(page, chart, 0)


def test_a_paused_frames_loadings_can_be_read(opened):
    page = opened(chart := IRIS.tour(frames=101))
    page.pause()
    page.scrub(0.5)
    shown = [
        float(item["text"].replace("−", "-"))
        for item in page.items("text", 1)
        if item["text"][0] in "+−"
    ]
    np.testing.assert_allclose(shown, chart.path()[50].T.ravel(), atol=0.006)


def test_brushed_rows_stay_marked_as_the_tour_moves(either):
    page = either(IRIS.tour().brush())
    page.pause()
    page.scrub(0.3)
    covered = brush_left(page, 0, 0.5)
    page.scrub(0.6)
    assert 0 < covered.sum() < 150
    np.testing.assert_array_equal(page.picked(0), covered)


def test_a_crosstab_cell_marks_its_rows(either):
    clustered = IRIS.cluster(k=3)
    frame, chart = clustered.collect(), clustered.tour() | clustered.crosstab("species", "cluster")
    assert (
        f"Agreement is {adjusted_rand_score(frame['species'], frame['cluster']):.2f}"
        in Drawn(chart).subtitle
    )
    page = either(chart)
    cell = page.items("rect", 2)[3]
    page.page.mouse.click(cell["x"] + 5, cell["y"] + 5)
    np.testing.assert_array_equal(
        page.picked(0), (frame["species"] == "versicolor") & (frame["cluster"] == "1")
    )


def test_shapes():
    def radii(frame):
        return np.linalg.norm(frame.to_numpy(), axis=1)

    np.testing.assert_allclose(radii(shapes.sphere(5)), 1)
    assert stats.kstest(radii(shapes.sphere(5, solid=True)) ** 5, "uniform").pvalue > 0.01
    assert np.isin(shapes.cube(4, 100).to_numpy(), (0, 1)).sum(axis=1).tolist() == [1] * 100
    np.testing.assert_allclose(np.abs(shapes.cross_polytope(4, 100).to_numpy()).sum(axis=1), 1)
    assert (np.abs(shapes.cross_polytope(4, 100, solid=True).to_numpy()).sum(axis=1) < 1).all()
    x, y, z = shapes.torus().to_numpy().T
    np.testing.assert_allclose(np.hypot(np.hypot(x, y) - 2, z), 1)
    x, y, z, w = shapes.klein_bottle().to_numpy().T
    np.testing.assert_allclose(np.hypot(np.hypot(x, y) - 3, np.hypot(z, w)), 1)
    x, y, z = shapes.mobius().to_numpy().T
    assert 0.39 < np.hypot(np.hypot(x, y) - 1, z).max() <= 0.4
    np.testing.assert_allclose(radii(shapes.cone(4)[:, :3]), shapes.cone(4)["x4"])
    np.testing.assert_allclose(radii(shapes.flat_torus(6)), np.sqrt(3))
    assert [
        shapes.boy_surface().shape,
        shapes.simplex(4, 9, solid=True).shape,
        shapes.torus(5).shape,
    ] == [(1_000, 3), (9, 4), (1_000, 5)]
