"""One use of each library that hdgram declares."""

import dask.dataframe as dd
import numpy as np
import pytest

import hdgram
from hdgram import datasets, hd
from tests.drawn import Drawn
from tests.planted import purity

IRIS = datasets.iris()


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf", "html", "gif", "mp4", "hd.json"])
def test_the_headline_chain_saves(tmp_path, suffix):
    chart = hd(datasets.subjects()).impute().reduce("tsne").align(by="subject").color("group")
    path = chart.animate(duration=1).save(tmp_path / f"chart.{suffix}")
    assert path.stat().st_size > 200


def test_sql_palettes_contours_and_altair():
    chart = hd(IRIS.to_pandas()).filter("petal_width > 1").color("species", "husl").density()
    assert Drawn(chart.points()).count() == 93
    assert chart.to_altair().to_dict()["datasets"]


def test_files(tmp_path):
    IRIS.write_excel(tmp_path / "rows.xlsx")
    text = IRIS.rename({"species": "espèce"}).write_csv(separator=";", decimal_comma=True)
    (tmp_path / "rows.csv").write_text(text, encoding="cp1252")
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(hd(hdgram.read(path)).to_numpy(), IRIS.drop("species"))


def test_anndata(tmp_path):
    hd(IRIS).reduce().to_anndata().write_h5ad(tmp_path / "rows.h5ad")
    assert Drawn(hd(tmp_path / "rows.h5ad").xy("X_pca").color("species")).count() == 150


def test_umap():
    assert purity(hd(IRIS).reduce("umap").to_numpy(), IRIS["species"]) > 0.9


def test_dask_and_the_widget():
    spec = hd(dd.from_pandas(IRIS.to_pandas(), 2)).predict("lda", "species")
    assert spec.quality()["accuracy"].item() > 0.95
    assert hd(IRIS).widget().selected().is_empty()
