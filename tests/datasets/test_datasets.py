import functools
import hashlib
import http.server
import threading

import numpy as np
import pytest
import sklearn.datasets

from hdgram import HdgramError, datasets, hd
from hdgram.datasets import bundled, download


@pytest.mark.parametrize("name", [name for name in datasets.__all__ if hasattr(bundled, name)])
def test_bundled_tables_load_with_numbers(name):
    assert hd(getattr(datasets, name)()).to_numpy().size > 0


def test_digits_are_scikit_learns():
    x, y = sklearn.datasets.load_digits(return_X_y=True)
    np.testing.assert_array_equal(hd(datasets.digits()).to_numpy(), x)
    assert datasets.digits()["digit"].to_list() == list(map(str, y))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("fmri", (10_800, 100)),
        ("education", (480, 4)),
        ("temperatures", (1965, 20)),
        ("nfl", (207, 8)),
        ("penguins", (344, 4)),
        ("arrhythmia", (452, 279)),
        ("gapminder", (682, 3)),
        ("dune", (20, 31)),
        ("pbmc", (2_000, 9_015)),
    ],
)
def test_case_studies_have_their_features(data, name, shape):
    assert hd(getattr(datasets, name)()).to_numpy().shape == shape


def test_arrhythmia_columns_have_channels(data):
    info, frame = datasets.arrhythmia_info(), datasets.arrhythmia()
    assert info["dimension"].to_list() == frame.columns[:-1]
    assert info.filter(channel="V2").height == 22
    assert set(frame["V2_R_ragged"]) == {0, 1}
    assert frame["J_angle"].null_count() == 376


def test_the_fields_own_tables(data, tmp_path):
    questions = datasets.banking()
    assert (questions.shape, questions["category"].n_unique()) == ((13_083, 3), 77)
    meadow = datasets.dune().row(0, named=True)
    assert (meadow["depth"], meadow["management"], meadow["Lolipere"]) == (2.8, "SF", 7)
    assert datasets.gapminder().filter(country="Japan")["region"][0] == "East Asia and Pacific"
    cells = datasets.pbmc()
    induced = cells[:, "ISG15"].to_df().groupby(cells.obs["condition"], observed=True).mean()
    assert induced.loc["stimulated"].item() > 20 * induced.loc["control"].item()
    assert '"dataset": "pbmc"' in hd(cells).save(tmp_path / "t.hd.json").read_text()
    cells.X.data[0] += 1
    assert "pbmc" not in hd(cells).to_code()


@pytest.fixture
def server(tmp_path, monkeypatch):
    content = b"species,mass\nAdelie,3750\n"
    (tmp_path / "site" / "repo").mkdir(parents=True)
    (tmp_path / "site" / "repo" / "penguins.csv").write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("HDGRAM_DATA")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setattr(download, "BASE_URL", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setitem(
            download.FILES, "penguins.csv", ("repo", hashlib.sha256(content).hexdigest())
        )
        yield httpd
        httpd.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    assert datasets.penguins().rows() == [("Adelie", 3750)]
    (tmp_path / "site" / "repo" / "penguins.csv").unlink()
    assert datasets.penguins().height == 1


def test_a_wrong_download_is_refused(server, tmp_path):
    (tmp_path / "site" / "repo" / "penguins.csv").write_text("something else")
    with pytest.raises(HdgramError, match="not the published file"):
        datasets.penguins()


def test_with_no_network_the_error_says_where_to_put_the_file(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(HdgramError, match=r"put it in .*cache.*HDGRAM_DATA"):
        datasets.penguins()
