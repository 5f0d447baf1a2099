"""The mathematics of tours, against R's values and against its own promises."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import chdtri

from hdgram import hd
from hdgram.methods.stats.gaussian import Gaussian
from hdgram.methods.tours import displays, indices
from hdgram.methods.tours.frames import Geodesic, Givens, Radial, random_frames, steered
from hdgram.methods.tours.hexmesh import HexMesh
from hdgram.scene.context import Paint
from hdgram.scene.marks.ellipse import ellipsoid


def as_arrays(value):
    if isinstance(value, dict):
        return {key: as_arrays(each) for key, each in value.items()}
    if isinstance(value, list):
        return (
            [as_arrays(each) for each in value]
            if value and isinstance(value[0], dict)
            else np.array(value)
        )
    return value


@pytest.fixture
def reference(oracles):
    return lambda name: as_arrays(json.loads((oracles / f"{name}.json").read_text()))


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-9, rtol=0)


def plane(frame):
    return frame @ frame.mT


def test_geodesics(reference):
    saved = reference("geodesic")
    for case in saved["cases"]:
        way = Geodesic(case["start"], case["target"])
        close(np.sort(way.angles), case["principal_angles"])
        frames = way.at(saved["fractions"])
        close(plane(frames[-1]), plane(case["target"]))
        if case["path_is_unique"]:
            close(frames, case["frames"])


def test_givens(reference):
    saved = reference("givens")
    for case in saved["cases"]:
        close(Givens(case["start"], case["target"]).at(saved["fractions"]), case["frames"])


def test_indices(reference):
    for table in reference("indices")["datasets"]:
        x, labels = table["data"], table["labels"]
        for case in table["cases"]:
            frames = case["frame"][None]
            close(indices.Holes(x).values(frames), case["holes"])
            close(indices.Holes(x, -1).values(frames), case["cmass"])
            close(indices.Skewness(x).values(frames), case["skewness"])
            if case["lda"] is not None:
                close(indices.Discriminant(x, labels).values(frames), case["lda"])
            for pda in case["pda"]:
                close(indices.Discriminant(x, labels, pda["lambda"]).values(frames), pda["value"])


def test_slices(reference):
    for case in reference("slice")["cases"]:
        x = case["data"]
        anchor = x.mean(axis=0) if case["anchor"] is None else case["anchor"]
        close(displays.plane_distances(x.T, case["frame"], anchor), case["distances"])
        if case["v_rel_given"] is None:
            close(displays.usual_thickness(case["half_range"], x.shape[1]), case["h"])


def test_sage(reference):
    for case in reference("sage")["cases"]:
        x = case["data"] - case["data"].mean(axis=0)
        page = x @ case["frame"] / case["R"]
        stretch = displays.sage(*page.T, case["gamma"] * x.shape[1] / 2)
        close(page * stretch[:, None], case["unit_disc"])


def test_anomalies(reference):
    for case in reference("anomaly")["cases"]:
        mean, covariance, frame = case["mean"], case["covariance"], case["frame"]
        index = indices.Anomaly(case["data"], mean, covariance, case["c"])
        close(index.squared_distances, case["mahalanobis_sq"])
        close(np.flatnonzero(index.outside), case["outside_rows"])
        close(index.values(frame[None]), case["anomaly_index"])
        rows = ellipsoid(Gaussian(mean, covariance), Paint(None), 0.95)
        shadow = (rows.to - rows.at) @ frame * np.sqrt(case["c"] / chdtri(len(mean), 0.05))
        outline = case["ellipse_points"] - mean @ frame
        close(np.einsum("ij,ji->i", outline, np.linalg.solve(shadow.T @ shadow, outline.T)), 1)


def cases(part):
    return part.get("cases", [part]) if isinstance(part, dict) else part


def test_sphering_simplex_radial_and_stereo(reference):
    saved = reference("misc")
    for case in cases(saved["sphering"]):
        close(np.abs(hd(case["data"]).normalize("sphere").to_numpy()), np.abs(case["sphered"]))
    for case in cases(saved["helmert"]):
        close(hd(case["compositions"]).simplex().to_numpy(), case["coordinates"])
    for case in cases(saved["radial"]):
        close(
            plane(Radial(case["start"], case["variable"], None, np.pi / 2).at(np.ones(1))[0]),
            plane(case["target"]),
        )
    for case in cases(saved["stereo"]):
        size = 0.3 * case["length"]
        view = (case["points"] + [0, 0, 1.5]) * [size, size, size / 2]
        left, right = (
            np.column_stack(displays.stereo(view.T, side * case["d"], case["z0"])) / (2 * size)
            for side in (1, -1)
        )
        close(np.column_stack([left[:, 0], right]), case["left_right_y"])


def test_hexagon_meshes(reference):
    for case in cases(reference("hexmodel")):
        mesh = HexMesh.of(case["embedding"], case["b1"], case["q"])
        close(mesh.spacing, case["a1"])
        close(mesh.centres, case["centres"])
        close(mesh.bins, case["bin_of_row"])
        close(mesh.lifted(case["data"]), case["lifted"])
        close(mesh.error(case["data"]), case["root_mean_square_error"])
        assert set(map(frozenset, mesh.edges.tolist())) == set(
            map(frozenset, case["edges"].tolist())
        )


@pytest.mark.parametrize("index", ["holes", "lda"])
@pytest.mark.parametrize("name", ["flea", "olive"])
def test_guided_tours_reach_tourrs_best(reference, name, index):
    saved = reference(f"guided_{name}")
    spec = hd(saved["data"]).normalize().color(saved["labels"])
    x, last = spec.to_numpy(), spec.tour("guided", index=index).path()[-1:]
    reached = (
        indices.Holes(x) if index == "holes" else indices.Discriminant(x, saved["labels"])
    ).values(last)[0]
    assert reached >= saved["results"][index]["best_index"]
    assert reached == pytest.approx(saved["numpy_reference"][index]["index"], abs=1e-6)


@given(
    st.integers(1, 5),
    st.integers(1, 6),
    st.sampled_from(["random", "equal", "mirrored", "perpendicular", "near"]),
    st.integers(0, 999),
)
def test_frames_stay_orthonormal_and_arrive(d, extra, relation, seed):
    rng, p = np.random.default_rng(seed), d + extra
    whole, other = random_frames(rng, 2, p, p)
    start = whole[:, :d]
    target = {
        "random": other[:, :d],
        "equal": start,
        "mirrored": start * np.r_[-1, np.ones(d - 1)],
        "perpendicular": whole[:, -d:],
        "near": Geodesic(start, other[:, :d]).at(np.array([1e-9]))[0],
    }[relation]
    shares = np.linspace(0, 1, 7)
    ways = (
        Geodesic(start, target),
        Givens(start, target),
        Radial(start, 0, None, np.pi / 2),
        Radial(np.eye(p, d), seed % p, None, 0.3),
    )
    paths = [way.at(shares) for way in ways]
    for frames in (*paths, steered(start, 0, rng.normal(size=d))[None]):
        np.testing.assert_allclose(
            frames.mT @ frames, np.broadcast_to(np.eye(d), (len(frames), d, d)), atol=1e-8
        )
    close(plane(paths[0][-1]), plane(target))
    close(paths[1][[0, -1]], [start, target])
    close(paths[2][-1][0], 0)


@pytest.mark.parametrize("kind", [indices.Holes, indices.Skewness])
def test_gradients_are_derivatives(kind):
    rng = np.random.default_rng(0)
    index, frame, change = (
        kind(rng.normal(size=(50, 4))),
        random_frames(rng, 1, 4, 2),
        rng.normal(size=(1, 4, 2)),
    )
    slope = (index.values(frame + 1e-6 * change) - index.values(frame - 1e-6 * change)) / 2e-6
    np.testing.assert_allclose(np.vdot(index.with_gradients(frame)[1], change), slope, rtol=1e-6)
