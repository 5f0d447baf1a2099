"""AnnData in memory, backed and as a file, and results written back to it."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.decomposition import PCA

import hdgram
from hdgram import HdgramError, datasets, hd
from tests.drawn import Drawn

COLORS = ["#112233", "#aa5500", "#00aa55ff"]


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (60, 12)).astype("float32")
    kinds = pd.Categorical(["T", "B", "NK"] * 20, ["T", "NK", "B"])
    obs = pd.DataFrame(
        {"kind": kinds, "depth": counts.sum(1)}, pd.Index([f"c{i}" for i in range(60)])
    )
    whole = anndata.AnnData(
        scipy.sparse.csr_matrix(counts), obs, pd.DataFrame(index=[f"g{j}" for j in range(12)])
    )
    whole.raw = whole
    made = whole[:, :8].copy()
    made.layers["counts"] = made.X.copy()
    made.X = counts[:, :8] - 10
    made.obsm = {"X_pca": rng.normal(size=(60, 5)), "X_umap": rng.normal(size=(60, 2)) * [1, 3]}
    made.uns["kind_colors"] = COLORS
    return made


@pytest.fixture(params=["memory", "file", "backed"])
def given(request, cells, tmp_path):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    if request.param == "backed":
        request.addfinalizer((backed := anndata.read_h5ad(path, backed="r")).file.close)
        return backed
    return cells if request.param == "memory" else path


def test_the_matrix_and_its_layers(given, cells):
    np.testing.assert_array_equal(hd(given).to_numpy(), cells.X)
    np.testing.assert_array_equal(hd(given, layer="counts").to_numpy(), cells.X + 10)
    np.testing.assert_array_equal(hd(given, layer="raw").to_numpy(), cells.raw.X.toarray())
    assert hd(given).collect().columns[:4] == ["index", "kind", "depth", "g0"]
    with pytest.raises(HdgramError, match="Unknown layer 'count'.*'counts'"):
        hd(given, layer="count").collect()


def test_a_view_of_a_backed_sparse_matrix(cells, tmp_path):
    cells.X = cells.layers["counts"].tocsc()
    cells.write_h5ad(tmp_path / "t.h5ad")
    backed = anndata.read_h5ad(tmp_path / "t.h5ad", backed="r")
    np.testing.assert_array_equal(hd(backed).to_numpy(), cells.X.toarray())
    np.testing.assert_array_equal(hd(backed[:9]).to_numpy(), cells.X[:9].toarray())
    backed.file.close()


def test_an_embedding_as_the_features(given, cells):
    np.testing.assert_array_equal(hd(given, "X_pca").to_numpy(), cells.obsm["X_pca"])
    kept = hd(given, "X_pca").filter("g1 > -8").to_numpy()
    np.testing.assert_array_equal(kept, cells.obsm["X_pca"][cells.X[:, 1] > -8])
    fitted = hd(given, "X_pca").reduce().fit()
    np.testing.assert_allclose(
        fitted.transform(cells[:5]).to_numpy(), hd(given, "X_pca").reduce().to_numpy()[:5]
    )


@pytest.mark.parametrize(
    "start", [lambda d: hd(d).xy("X_umap"), lambda d: hd(d).xy("umap"), lambda d: hd(d, "X_umap")]
)
def test_a_stored_map_has_equal_scales_and_no_ticks(given, cells, start):
    drawn = Drawn(start(given))
    spans = np.ptp(drawn.positions(), axis=0) / np.ptp(cells.obsm["X_umap"], axis=0)
    assert spans[0] == pytest.approx(spans[1], rel=0.01)
    assert (drawn.count(), drawn.texts("axis-label")) == (60, [])


def test_colours_come_from_raw(given, cells):
    def fills(spec, column):
        return Drawn(spec.xy("X_umap").color(column, discrete=False)).fills()

    counts = cells.raw.X.toarray()
    for spec in (hd(given), hd(given, "X_pca")):
        assert fills(spec, "g10") == fills(spec, counts[:, 10])
        drawn = Drawn(spec.xy("X_umap").color("g1"))
        assert drawn.texts("legend-title") == ["g1 (raw)"] and drawn.legend[0] == "0"
    assert Drawn(hd(given, layer="counts").color("g1")).texts("legend-title") == ["g1"]


def test_stored_colours_follow_their_categories(given, cells):
    spec = hd(given).filter("kind <> 'T'").xy("X_umap")
    assert set(Drawn(spec.color("kind")).fills()) == {"#aa5500", "#00aa55"}
    assert "#aa5500" not in Drawn(spec.color("kind", palette="set2")).fills()
    cells.uns["kind_colors"] = ["no colour"] * 3
    assert len(set(Drawn(hd(cells).color("kind")).fills())) == 3


@pytest.mark.parametrize(
    "chain",
    [
        lambda d: hd(d).xy("X_umap").color("g10"),
        lambda d: hd(d).xy("umap").color("kind").size("g1"),
        lambda d: hd(d, "X_pca").filter("g1 > -9").color("g2"),
        lambda d: hd(d, "X_umap").color("kind"),
        lambda d: hd(d, layer="counts").color("g1"),
    ],
)
def test_a_spec_file_keeps_what_it_reads(given, cells, chain, tmp_path):
    path = chain(given).save(tmp_path / "t.hd.json")
    assert "g11" not in path.read_text()
    for data in (None, cells):
        ours, theirs = Drawn(hdgram.load(path, data)), Drawn(chain(given))
        np.testing.assert_allclose(ours.positions(), theirs.positions(), atol=0.05)
        assert (ours.fills(), ours.texts()) == (theirs.fills(), theirs.texts())


def test_only_embeddings(cells):
    bare = anndata.AnnData(obs=cells.obs, obsm=dict(cells.obsm))
    assert hd(bare).to_numpy().shape == (60, 5)
    assert hd(bare, "X_umap").to_numpy().shape == (60, 2)


def test_results_go_where_scanpy_looks(cells, tmp_path):
    cells.varm["PCs"], cells.uns["cluster_colors"] = np.ones((8, 5)), ["red"]
    spec = hd(cells).reduce(dims=4).cluster(k=3).reduce("tsne")
    assert spec.to_anndata(into=cells) is cells
    pca = PCA(4).fit(cells.X)
    np.testing.assert_allclose(abs(cells.obsm["X_pca"]), abs(pca.transform(cells.X)), atol=1e-3)
    np.testing.assert_allclose(
        cells.uns["pca"]["variance_ratio"], pca.explained_variance_ratio_, 1e-4
    )
    np.testing.assert_array_equal(cells.obsm["X_tsne"], spec.to_numpy())
    assert list(cells.obs["cluster"].cat.categories) == ["1", "2", "3"]
    np.testing.assert_allclose(abs(cells.varm["PCs"]), abs(pca.components_.T), atol=1e-4)
    assert "cluster_colors" not in cells.uns
    cells.write_h5ad(tmp_path / "t.h5ad")


def test_rows_are_paired_by_name(cells):
    spec = hd(cells[::-1]).filter("kind = 'B'").with_columns(deep="depth > 20").reduce()
    spec.to_anndata(cells)
    is_b = (cells.obs["kind"] == "B").to_numpy()
    np.testing.assert_array_equal(cells.obsm["X_pca"][is_b], spec.to_numpy()[::-1])
    assert np.isnan(cells.obsm["X_pca"][~is_b]).all() and cells.obs["deep"][~is_b].isna().all()
    hd(cells.X).reduce("mds").to_anndata(cells)
    assert cells.obsm["X_mds"].shape == (60, 2)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (lambda d: hd(d.X[:9]).reduce(), "60 rows, and the chain's data has 9"),
        (lambda d: hd(d.to_df().rename("x{}".format)).reduce(), "no single row for 'xc0'"),
        (lambda d: hd(d).aggregate("kind").reduce(), "makes new rows"),
        (lambda d: hd(d).normalize(), "makes neither"),
        (lambda d: hd(d).reduce(["pca", "mds"]), "one panel"),
    ],
)
def test_a_refusal_writes_nothing(cells, chain, message):
    before = cells.copy()
    with pytest.raises(HdgramError, match=message):
        chain(cells).to_anndata(cells)
    assert cells.obs.equals(before.obs) and cells.obsm.keys() == before.obsm.keys()
    np.testing.assert_array_equal(cells.obsm["X_pca"], before.obsm["X_pca"])


def test_a_new_anndata(given, cells, tmp_path):
    made = hd(given, layer="counts").filter("kind = 'T'").normalize("log1p").reduce().to_anndata()
    assert (made.obs_names.tolist(), list(made.obs)) == (
        cells.obs_names[::3].tolist(),
        ["kind", "depth"],
    )
    np.testing.assert_allclose(made.X.toarray(), np.log1p(cells.X[::3] + 10))
    np.testing.assert_array_equal(made.obsm["X_umap"], cells.obsm["X_umap"][::3])
    assert made.obsm["X_pca"].shape == (20, 2) and "X_tsne" not in cells.obsm
    whole = hd(given, "X_pca").reduce("mds").to_anndata()
    assert (whole.shape, whole.raw.shape) == ((60, 8), (60, 12))
    whole.write_h5ad(tmp_path / "new.h5ad")


def test_any_table_makes_an_anndata(tmp_path):
    table = datasets.iris().with_columns(day=pl.date(2024, 1, 31), note=None)
    made = hd(table.lazy()).reduce().to_anndata()
    assert (made.shape, made.obsm["X_pca"].shape) == ((150, 4), (150, 2))
    made.write_h5ad(tmp_path / "t.h5ad")
    assert hd(table).aggregate("species").to_anndata().shape == (3, 4)
